// SPDX-License-Identifier: MIT
#include "analysis/latency.h"
#include "engine/engine.h"

int wf_message_latency(const struct wf_routing *routing, uint32_t src,
		       uint32_t dst, uint64_t bytes, struct wf_latency *latency,
		       struct wf_error *err)
{
	const struct wf_params *params = routing->params;
	uint64_t request_ps, answer_ps;
	int ret;

	*latency = (struct wf_latency){ .host_ps = params->send_ps + params->receive_ps };
	ret = wf_engine_unloaded_ps(routing, src, dst, bytes, &latency->network_ps, err);
	if (!ret && bytes > params->eager_bytes) {
		ret = wf_engine_unloaded_ps(routing, src, dst, 0, &request_ps, err) ?:
		      wf_engine_unloaded_ps(routing, dst, src, 0, &answer_ps, err);
		if (!ret)
			latency->rendezvous_ps = request_ps + answer_ps + 2 * latency->host_ps;
	}
	latency->total_ps = latency->rendezvous_ps + latency->host_ps + latency->network_ps;
	return ret;
}
