// SPDX-License-Identifier: MIT
#include "tools/fabctl/fabric.h"
#include "tools/fabctl/output.h"
#include "topo/figures.h"

static int run_topo_show(const struct args *args)
{
	struct wf_fabric *fabric = fabric_from_args(args);
	const struct wf_topo *topo = fabric->topo;
	struct wf_topo_figures figures;
	struct wf_error err;

	must(wf_topo_measure(topo, &figures, &err), &err);
	if (args->json) {
		print_json(json_pack("{ss si si si si si}", "topology",
				     fabric->config.topology, "hosts",
				     topo->nr_hosts, "switches",
				     topo->nr_switches, "switch_cables",
				     figures.switch_cables, "host_cables",
				     figures.host_cables, "diameter",
				     figures.diameter),
			   stdout);
	} else {
		printf("%s\n", fabric->config.topology);
		print_field(stdout, "hosts", "%u", topo->nr_hosts);
		print_field(stdout, "switches", "%u", topo->nr_switches);
		print_field(stdout, "switch cables", "%u",
			    figures.switch_cables);
		print_field(stdout, "host cables", "%u", figures.host_cables);
		print_field(stdout, "diameter", "%u", figures.diameter);
	}
	wf_fabric_del(fabric);
	return EXIT_SUCCESS;
}

static const struct command topo_show = {
	.name = "topo show",
	.summary = "Print a topology's figures",
	.example = "topo show -t torus:4x4x4",
	.flags = TAKES_CONFIG | TAKES_STANDING,
	.run = run_topo_show,
};
FABCTL_COMMAND(topo_show);
