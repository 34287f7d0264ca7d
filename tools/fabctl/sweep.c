// SPDX-License-Identifier: MIT
/* Which points a sweep simulates, and the threads that do it. */
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "base/util.h"
#include "tools/fabctl/output.h"
#include "tools/fabctl/results.h"
#include "tools/fabctl/save.h"
#include "tools/fabctl/sweep.h"
#include "tools/fabctl/variants.h"

#define MAX_LIST 1000U
#define MAX_CURVES 64U
#define MAX_JOBS 4096U
#define MAX_POINTS 100000U
#define SEARCH_LOADS 40 /* about the most that a search tries */
#define SEARCH_PROBES 3
#define SEARCH_PRECISION 0.03

struct list {
	double values[MAX_LIST];
	size_t nr;
};

struct curve {
	const struct wf_fabric *fabric;
	const char *traffic;
	json_t *json;
};

struct point {
	const struct curve *curve;
	double load;
	uint64_t seed;
	struct wf_sim_result result;
	struct wf_error *err; /* if it failed */
	int status;
};

struct sweep {
	struct wf_sim_spec spec;
	struct sweep_task task;
	struct variant variants[MAX_VARIANTS];
	struct curve curves[MAX_CURVES];
	uint64_t seeds[MAX_LIST];
	size_t nr_variants, nr_curves, nr_seeds;
	unsigned int nr_jobs;
	uint64_t nr_planned; /* by all tasks together */

	/* The round of points that is being planned or run. */
	pthread_mutex_t lock;
	struct point *points;
	size_t nr_points, nr_started;
	size_t nr_done, nr_own; /* of all rounds so far */
};

static double parse_load(const char *text)
{
	struct wf_error err;
	double load;

	if (wf_parse_real(text, WF_MIN_LOAD, 1, &load, &err))
		die(EXIT_USAGE,
		    "--loads: %s, in a list (0.1,0.2) or FROM:TO:STEP",
		    err.text);
	return load;
}

static void add_load(struct list *loads, double load)
{
	size_t i;

	load = round(load * 1e9) / 1e9;
	for (i = 0; i < loads->nr; i++)
		if (loads->values[i] == load)
			return;
	if (loads->nr == MAX_LIST)
		die(EXIT_USAGE, "--loads: more than the limit of %u loads",
		    MAX_LIST);
	loads->values[loads->nr++] = load;
}

static void parse_loads(struct list *loads, const char *text)
{
	char *copy = must_have(strdup(text)), *rest = copy, *item;

	while ((item = strsep(&rest, ","))) {
		double from = parse_load(strsep(&item, ":")), to = from,
		       step = 1;
		unsigned int i;

		if (item) {
			to = parse_load(strsep(&item, ":"));
			if (!item || to < from)
				die(EXIT_USAGE,
				    "--loads: '%s' is not a rising FROM:TO:STEP, as in 0.1:0.5:0.05",
				    text);
			step = parse_load(item);
		}
		for (i = 0; from + i * step < to + 1e-9; i++)
			add_load(loads, from + i * step);
	}
	free(copy);
}

/* A count, from --seed on, or a list. */
static void parse_seeds(struct sweep *s, const struct args *args)
{
	const char *text = arg_text(args, "seeds");
	char *copy, *rest, *item;
	struct wf_error err;
	size_t i;

	if (!text || !strchr(text, ',')) {
		s->nr_seeds = arg_count(args, "seeds", 1, MAX_LIST, 1);
		for (i = 0; i < s->nr_seeds; i++)
			s->seeds[i] = (s->variants[0].fabric->params.seed + i) &
				      INT64_MAX;
		return;
	}
	copy = rest = must_have(strdup(text));
	while ((item = strsep(&rest, ","))) {
		if (s->nr_seeds == MAX_LIST)
			die(EXIT_USAGE, "--seeds: more than the limit of %u",
			    MAX_LIST);
		if (wf_parse_count(item, 0, INT64_MAX, &s->seeds[s->nr_seeds++],
				   &err))
			die(EXIT_USAGE, "--seeds: %s", err.text);
	}
	free(copy);
}

static void add_curve(struct sweep *s, const struct variant *variant,
		      const char *traffic)
{
	static const char *const named[] = { "topology", "routing", NULL };
	const struct wf_fabric *fabric = variant->fabric;
	char *rest = variant_name(variant->values, named);
	struct wf_traffic_spec spec = s->spec.traffic;
	struct wf_traffic *trial;
	struct wf_error err;

	if (s->nr_curves == MAX_CURVES)
		die(EXIT_USAGE, "more than the limit of %u curves", MAX_CURVES);
	spec.pattern = traffic;
	must(wf_traffic_new(&trial, fabric->routing, &spec, &err), &err);
	wf_traffic_del(trial);
	s->curves[s->nr_curves++] = (struct curve){
		fabric, traffic,
		must_have(json_pack("{so ss ss ss so s[]}", "topology",
				    json_user_text(fabric->config.topology),
				    "routing", fabric->routing->algorithm->name,
				    "variant", rest, "traffic", traffic,
				    "settings", sim_settings_to_json(fabric),
				    "points"))
	};
	free(rest);
}

static void add_curves(struct sweep *s, const struct args *args)
{
	const struct variant *variant;
	const char *traffic;

	s->nr_variants = variants_from_args(s->variants, args);
	for (variant = s->variants; variant < s->variants + s->nr_variants;
	     variant++) {
		int i = 0;

		notice_subject(variant->name);
		if (!arg_text(args, "traffic"))
			add_curve(s, variant, "uniform");
		while ((traffic = arg_next(args, "traffic", &i)))
			add_curve(s, variant, traffic);
		sim_check_fabric(args, variant->fabric);
	}
	notice_subject("");
}

/* Adds a load to the round, for each seed that falls to this task. */
static void plan(struct sweep *s, const struct curve *curve, double load)
{
	size_t i;

	s->points = must_have(reallocarray(
		s->points, s->nr_points + s->nr_seeds + 1, sizeof(*s->points)));
	for (i = 0; i < s->nr_seeds; i++) {
		if (s->nr_planned++ % s->task.count != s->task.index)
			continue;
		s->points[s->nr_points++] = (struct point){
			.curve = curve, .load = load, .seed = s->seeds[i]
		};
		s->nr_own++;
	}
}

static struct point *next_point(struct sweep *s, bool did_one)
{
	struct point *point = NULL;

	pthread_mutex_lock(&s->lock);
	s->nr_done += did_one;
	show_progress("%zu of %zu points", s->nr_done, s->nr_own);
	/* Higher loads take longer, and were planned later. */
	if (s->nr_started < s->nr_points)
		point = &s->points[s->nr_points - ++s->nr_started];
	pthread_mutex_unlock(&s->lock);
	return point;
}

static void *work(void *arg)
{
	struct sweep *s = arg;
	struct point *point = NULL;

	while ((point = next_point(s, point))) {
		struct wf_sim_spec spec = s->spec;
		struct wf_error err;

		spec.traffic.pattern = point->curve->traffic;
		spec.traffic.load = point->load;
		spec.traffic.seed = point->seed;
		point->status = wf_sim_run(point->curve->fabric->routing, &spec,
					   &point->result, &err);
		if (point->status) {
			point->err = must_have(malloc(sizeof(err)));
			*point->err = err;
		}
	}
	return NULL;
}

/* A deadlock is a result like any other, and must not cost the rest. */
static void record(const struct point *point)
{
	json_t *json = json_pack("{sf sI}", "load", point->load, "seed",
				 (json_int_t)point->seed);

	if (point->status == -EDEADLK) {
		json_object_set_new(json, "saturated", json_true());
		json_object_set_new(json, "deadlock",
				    json_string(point->err->text));
		free(point->err);
	} else {
		must(point->status, point->err);
		sim_result_to_json(json, point->curve->fabric->topo,
				   &point->result);
	}
	json_array_append_new(json_object_get(point->curve->json, "points"),
			      json);
}

/* Returns whether there was anything to run. */
static bool run_round(struct sweep *s)
{
	size_t nr = s->nr_points, nr_threads = 0, i;
	pthread_t threads[MAX_JOBS];

	s->nr_started = 0;
	while (nr_threads + 1 < min(nr, (size_t)s->nr_jobs) &&
	       !pthread_create(&threads[nr_threads], NULL, work, s))
		nr_threads++;
	work(s);
	while (nr_threads)
		pthread_join(threads[--nr_threads], NULL);
	show_progress("%s", "");
	for (i = 0; i < nr; i++)
		record(&s->points[i]);
	s->nr_points = 0;
	return nr;
}

static void run_loads(struct sweep *s, const struct list *loads)
{
	size_t i, c;

	for (c = 0; c < s->nr_curves; c++)
		for (i = 0; i < loads->nr; i++)
			plan(s, &s->curves[c], loads->values[i]);
	run_round(s);
}

static double round_to_digits(double value, int digits)
{
	double scale = pow(10, digits - 1 - floor(log10(value)));

	return round(value * scale) / scale;
}

/* The probes do not depend on the number of cores, so neither does the result. */
static void plan_probes(struct sweep *s, const struct curve *curve)
{
	double low, high;
	int i;

	sweep_bracket(curve->json, &low, &high);
	if (high - low <= SEARCH_PRECISION * high || high < 100 * WF_MIN_LOAD)
		return;
	for (i = 1; i <= SEARCH_PROBES; i++)
		plan(s, curve,
		     round_to_digits(
			     low + (high - low) * i / (SEARCH_PROBES + 1), 3));
}

/* Fills the gaps that the search left below saturation. */
static void plan_curve(struct sweep *s, const struct curve *curve)
{
	static const double shares[] = { 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9 };
	size_t nr, i, j;
	struct sweep_row *rows = sweep_rows(curve->json, &nr);
	double low, high;

	sweep_bracket(curve->json, &low, &high);
	for (i = 0; low > 10 * WF_MIN_LOAD && i < ARRAY_SIZE(shares); i++) {
		double load = round_to_digits(low * shares[i], 2);

		for (j = 0; j < nr && fabs(rows[j].load - load) > low / 20; j++)
			;
		if (j == nr)
			plan(s, curve, load);
	}
	free(rows);
}

static void search(struct sweep *s)
{
	struct list loads = { { 0.25, 0.5, 0.75, 1 }, 4 };
	size_t c;

	run_loads(s, &loads);
	do {
		for (c = 0; c < s->nr_curves; c++)
			plan_probes(s, &s->curves[c]);
	} while (run_round(s));
	for (c = 0; c < s->nr_curves; c++)
		plan_curve(s, &s->curves[c]);
	run_round(s);
}

/* The command that gives the same results in one process. */
static json_t *command_line(const struct args *args, const char *loads)
{
	struct draft draft;
	json_t *json;

	print_command(args, draft_open(&draft));
	if (loads && !arg_text(args, "loads"))
		fprintf(draft.out, " --loads %s", loads);
	json = json_user_text(draft_close(&draft));
	free(draft.text);
	return json;
}

static unsigned int nr_cores(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) ? 1 :
							     CPU_COUNT(&cores);
}

static json_t *simulate(const struct args *args, struct sweep_task task)
{
	struct sweep s = {
		.spec = sim_spec_from_args(args),
		.task = task,
		.nr_jobs = arg_count(args, "jobs", 1, MAX_JOBS, nr_cores()),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	/* A search needs each result for the next, and tasks cannot talk. */
	const char *text = arg_text(args, "loads") ?:
				   (task.count > 1 ? "0.025:1:0.025" : NULL);
	json_t *curves = json_array();
	struct list loads = { .nr = 0 };
	size_t i;

	if (args->nr_words)
		die(EXIT_USAGE, "unexpected '%s'; files go with --merge",
		    args->words[0]);
	if (text)
		parse_loads(&loads, text);
	add_curves(&s, args);
	parse_seeds(&s, args);
	if ((text ? loads.nr : SEARCH_LOADS) * s.nr_seeds * s.nr_curves >
	    MAX_POINTS)
		die(EXIT_USAGE,
		    "more than the limit of %u points; give fewer loads, seeds or curves",
		    MAX_POINTS);
	if (text)
		run_loads(&s, &loads);
	else
		search(&s);

	for (i = 0; i < s.nr_curves; i++)
		json_array_append_new(curves, s.curves[i].json);
	for (i = 0; i < s.nr_variants; i++)
		variant_uninit(&s.variants[i]);
	free(s.points);
	return must_have(json_pack("{ss so* sI sI so}", "version", WF_VERSION,
				   "command", command_line(args, text), "task",
				   (json_int_t)task.index, "tasks",
				   (json_int_t)task.count, "curves", curves));
}

static json_t *merge(const struct args *args)
{
	struct wf_error err;
	json_t *sweep;
	int i;

	for (i = 0; i < args->nr_given; i++)
		if (results_depend_on(args->given[i].opt))
			die(EXIT_USAGE,
			    "--merge takes the settings from its files; leave out --%s",
			    args->given[i].opt->name);
	if (!args->nr_words)
		die(EXIT_USAGE,
		    "--merge needs the JSON files of a sweep's tasks");
	must(sweep_merge(&sweep, args->words, &err), &err);
	return sweep;
}

/* Says what went wrong at the first point where anything did. */
static int exit_status(json_t *sweep)
{
	json_t *curve, *point;
	size_t c, p;

	json_array_foreach(json_object_get(sweep, "curves"), c, curve) {
		json_array_foreach(json_object_get(curve, "points"), p, point) {
			const char *trouble = sweep_text(point, "deadlock");

			if (json_integer_value(json_object_get(point, "lost")))
				trouble = "some messages had no route";
			if (!*trouble)
				continue;
			notice("%s at load %g: %s",
			       sweep_text(curve, "topology"),
			       json_number_value(
				       json_object_get(point, "load")),
			       trouble);
			return EXIT_FAILURE;
		}
	}
	return EXIT_SUCCESS;
}

static int run_sweep(const struct args *args)
{
	bool merging = arg_text(args, "merge");
	struct sweep_task task = merging ? (struct sweep_task){ .count = 1 } :
					   sweep_find_task(args);
	json_t *sweep;
	int status;

	sweep_check_outputs(args, task);
	sweep = merging ? merge(args) : simulate(args, task);
	if (task.count == 1)
		sweep_summarise(sweep);
	sweep_write(args, task, sweep);
	status = exit_status(sweep);
	json_decref(sweep);
	return status;
}

static const struct opt options[] = {
	{ "traffic", 0, "PATTERN",
	  "as for sim; repeat it, or a fabric's option, to compare" },
	{ "loads", 0, "LIST",
	  "0.1,0.2 or FROM:TO:STEP (default: search for saturation)" },
	{ "seeds", 0, "N|LIST", "how many seeds for each load, or which" },
	SIM_OPTIONS,
	RESULT_OPTIONS,
	{ "jobs", 0, "N", "threads (default: one per core)" },
	{ "task", 0, "I/N",
	  "do share I of N, from 0 (default: as Slurm or MPI says)" },
	{ "merge", 0, NULL, "join the FILEs that a sweep's tasks wrote" },
	{},
};

static const struct command sweep = {
	.name = "sweep",
	.synopsis = "[--merge FILE...]",
	.summary = "Find latency against load, and the saturation point",
	.example =
		"sweep -t torus:4x4 -t mesh:4x4 --loads 0.1:0.5:0.1 -o latency.svg",
	.options = options,
	.flags = TAKES_CONFIG,
	.max_words = ANY_NUMBER,
	.run = run_sweep,
};
FABCTL_COMMAND(sweep);
