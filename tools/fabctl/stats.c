// SPDX-License-Identifier: MIT
#include "tools/fabctl/live/congestion.h"
#include "tools/fabctl/live/standing.h"
#include "tools/fabctl/live/summary.h"
#include "tools/fabctl/output.h"

static int run_stats(const struct args *args)
{
	struct wf_fabric *fabric;
	json_t *stats, *summary;
	struct wf_site site;

	standing_choose(&site, args->words[0] ?: arg_text(args, "fabric"));
	fabric = standing_fabric(&site);
	stats = counters_read(&site);
	summary = json_pack("{ss}", "name", site.name);
	summary_add(summary, &site, fabric, stats, 0, 0);
	if (wf_site_has_daemon(&site))
		json_object_set_new(
			stats, "survey",
			site_call(&site, json_pack("{ss}", "op", "survey")));
	else
		summary_doubt(
			summary,
			"the fabric has no daemon, which counts its traffic");
	congestion_add(summary, fabric->topo, stats);
	if (args->json) {
		print_json(summary, stdout);
	} else {
		printf("fabric %s\n", site.name);
		summary_print(summary, stdout);
		json_decref(summary);
	}
	json_decref(stats);
	wf_fabric_del(fabric);
	return EXIT_SUCCESS;
}

static const struct command stats_command = {
	.name = "stats",
	.synopsis = "[NAME]",
	.summary = "Print a standing fabric's counters",
	.example = "stats lab",
	.flags = TAKES_STANDING,
	.max_words = 1,
	.run = run_stats,
};
FABCTL_COMMAND(stats_command);
