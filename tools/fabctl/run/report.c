// SPDX-License-Identifier: MIT
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/presets.h"
#include "tools/fabctl/live/summary.h"
#include "tools/fabctl/output.h"
#include "tools/fabctl/run/run.h"

void report_check_path(const char *path)
{
	struct wf_path dir;
	struct stat file;
	bool exists;

	if (!path)
		return;
	if (strcasecmp(strrchr(path, '.') ?: "", ".json") != 0)
		die(EXIT_USAGE, "--report: '%s' does not end in .json", path);
	dir = wf_path("%s", path);
	exists = !stat(path, &file);
	errno = EISDIR;
	if ((exists && S_ISDIR(file.st_mode)) ||
	    access(exists ? path : dirname(dir.s), W_OK))
		die(EXIT_FAILURE, "--report: cannot write '%s': %m", path);
}

/* Ranks' accounts, in wall time. */
struct accounts {
	double longest_ns;
	double active_ns;
	double core_wait_ns;
};

static struct accounts add_up_ranks(const struct wf_job *job)
{
	struct accounts sum = {};
	uint32_t i;

	for (i = 0; i < job->nr_ranks; i++) {
		sum.longest_ns =
			fmax(sum.longest_ns, (double)job->ranks[i].active_ns);
		sum.active_ns += (double)job->ranks[i].active_ns;
		sum.core_wait_ns += (double)job->ranks[i].core_wait_ns;
	}
	return sum;
}

static void doubt_virtual(json_t *report, const struct run *run,
			  const json_t *stats, double model_ns)
{
	double late_ps = (double)wf_stats_get(stats, "late_send_ps");

	if (late_ps >
	    TOLERATED_SHARE * model_ns * WF_PS_PER_NS * run->job->nr_ranks)
		summary_doubt(
			report,
			"threads woke to send after the clock had moved on, by %s in all",
			wf_show_time(late_ps).s);
	if (wf_stats_get(stats, "crashed_ranks"))
		summary_doubt(report, "ranks ended without MPI_Finalize");
	json_object_update_new(
		report, json_pack("{sO sO}", "local_messages",
				  json_object_get(stats, "local_messages"),
				  "parks", json_object_get(stats, "parks")));
}

static void doubt_slowed(json_t *report, const struct run *run,
			 const json_t *stats, const struct accounts *ranks)
{
	double bytes = (double)wf_stats_get(stats, "bytes");
	double flight_ns = (double)wf_stats_get(stats, "flight_ns");

	/* Against the messages too, or a long idle phase would hide a busy one. */
	if (bytes &&
	    ranks->core_wait_ns >
		    TOLERATED_SHARE * fmin(ranks->active_ns, flight_ns))
		summary_doubt(
			report,
			"ranks waited %s a message for a core, on a way of %s; raise --slowdown",
			wf_show_time(ranks->core_wait_ns * WF_PS_PER_NS /
				     (double)wf_stats_get(stats, "messages"))
				.s,
			wf_show_time(flight_ns * WF_PS_PER_NS /
				     (double)wf_stats_get(stats, "messages"))
				.s);
	if (8e9 * bytes > run->site.pace.capacity_bps / 2 * ranks->longest_ns)
		summary_doubt(
			report,
			"the traffic came near the %s that this machine can carry; raise --slowdown",
			wf_show_rate(run->site.pace.capacity_bps).s);
	if (run->shared)
		summary_doubt(
			report,
			"another job ran on the fabric, and its traffic is counted too");
}

static json_t *build_report(const struct run *run, const json_t *stats,
			    int status)
{
	const struct wf_fabric *fabric = run->fabric;
	struct accounts ranks = add_up_ranks(run->job);
	const struct wf_pace *pace = &run->site.pace;
	json_t *report, *hosts = json_array();
	double model_ns = 0;
	uint32_t i;

	for (i = 0; i < run->job->nr_ranks; i++)
		model_ns = fmax(model_ns,
				rank_model_ps(run->job, i) / WF_PS_PER_NS);
	/* A program that is not MPI's has no MPI_Init to count from. */
	if (!ranks.longest_ns)
		ranks.longest_ns = (double)run->wall_ns;
	if (!model_ns)
		model_ns =
			run->job->is_virtual ?
				(double)run->job->progress_ps / WF_PS_PER_NS :
				ranks.longest_ns / pace->slowdown;
	for (i = 0; i < run->job->nr_ranks; i++)
		json_array_append_new(hosts,
				      json_node_name(fabric->topo,
						     run->job->ranks[i].host));

	report = json_pack("{ss ss ss ss si so si sf sf sf sf sf}", "version",
			   WF_VERSION, "topology", run->site.topology,
			   "routing", fabric->routing->algorithm->name,
			   "preset", fabric->config.preset ?: WF_DEFAULT_PRESET,
			   "ranks", run->job->nr_ranks, "rank_hosts", hosts,
			   "exit_status", status, "model_time_ns", model_ns,
			   "wall_time_ns", (double)run->wall_ns, "slowdown",
			   pace->slowdown, "floor_ns", pace->floor_ns,
			   "core_wait_ns", ranks.core_wait_ns);
	summary_add(report, &run->site, fabric, stats, model_ns,
		    run->job->nr_ranks);
	breakdown_add(report, run, stats);
	/* By messages, since a barrier's have no payload in virtual time. */
	if (run->placement.nr_hosts > 1 && !wf_stats_get(stats, "messages"))
		summary_doubt(
			report,
			"no bytes crossed the fabric, though the job has %u hosts",
			run->placement.nr_hosts);
	if (run->job->is_virtual)
		doubt_virtual(report, run, stats, model_ns);
	else
		doubt_slowed(report, run, stats, &ranks);
	return report;
}

static void print_report(const struct run *run, const json_t *report)
{
	fprintf(stderr, "\nwormfab: %u ranks on %s (%s, %s), via %s\n",
		run->job->nr_ranks, run->site.topology,
		json_text(report, "routing"), json_text(report, "preset"),
		json_text(report, "via"));
	print_field(stderr, "model time", "%s",
		    show_json_ns(report, "model_time_ns").s);
	print_field(stderr, "wall time",
		    run->job->is_virtual ? "%s" : "%s, at slowdown %.10g",
		    show_json_ns(report, "wall_time_ns").s,
		    run->site.pace.slowdown);
	breakdown_print(report, stderr);
	summary_print(report, stderr);
}

bool report_run(const struct run *run, const json_t *stats, int status)
{
	const char *path = arg_text(run->args, "report");
	json_t *report = build_report(run, stats, status);
	bool trusted = json_is_true(json_object_get(report, "trusted"));
	FILE *file;

	if (run->args->json)
		print_json(json_incref(report), stderr);
	else
		print_report(run, report);
	if (path) {
		file = fopen(path, "we");
		if (file)
			print_json(json_incref(report), file);
		if (!file || ferror(file) || fclose(file))
			die(EXIT_FAILURE, "--report: cannot write '%s': %m",
			    path);
	}
	json_decref(report);
	return trusted;
}
