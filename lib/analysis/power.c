// SPDX-License-Identifier: MIT
#include "analysis/power.h"

#define UW_PER_W 1e6

struct wf_power wf_power_of(const struct wf_topo *topo,
			    const struct wf_params *params)
{
	struct wf_power power = {};
	uint32_t node, id;

	for (node = topo->nr_hosts; node < wf_nr_nodes(topo); node++) {
		uint64_t radix = 0;

		wf_for_each_port(topo, node, id)
			radix += wf_port_is_live(topo, id);
		power.ports += radix;
		power.crosspoints += radix * radix;
	}
	power.watts =
		((double)power.ports * (double)params->port_uw +
		 (double)power.crosspoints * (double)params->crosspoint_uw) /
		UW_PER_W;
	return power;
}
