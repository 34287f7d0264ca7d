// SPDX-License-Identifier: MIT
/* A line each: the topology, routing, failures, cables, ports and a host list. */
#include "base/util.h"
#include "rig.h"
#include "topo/hostlist.h"

#define MAX_ROUTED_PORTS 1000U

static void fuzz_names(const struct wf_topo *topo, const char *list)
{
	uint32_t hosts[16];
	struct wf_error err;
	int count;

	succeeds(count = wf_hosts_parse(topo, list, hosts, ARRAY_SIZE(hosts),
					&err),
		 &err);
	while (count-- > 0)
		assert(hosts[count] < topo->nr_hosts);
}

void fuzz(char *text, size_t size)
{
	static const char *const keys[] = { "topology", "routing", "fail",
					    "cables", "ports" };
	struct wf_config config = {};
	struct wf_fabric *fabric;
	struct wf_error err;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(keys) && text; i++) {
		const char *value = strsep(&text, "\n");

		if (*value)
			wf_config_set(&config, keys[i], value, &err);
	}
	if (succeeds(wf_fabric_new_unrouted(&fabric, &config, &err), &err)) {
		use_topo(fabric->topo);
		fuzz_names(fabric->topo, text ?: "");
		if (fabric->topo->nr_ports <= MAX_ROUTED_PORTS &&
		    succeeds(wf_routing_new(&fabric->routing, config.routing,
					    fabric->topo, &fabric->params,
					    &err),
			     &err))
			use_routing(fabric->routing);
		wf_fabric_del(fabric);
	}
	wf_config_uninit(&config);
}
