// SPDX-License-Identifier: MIT
/* Whole simulations, against BookSim2 and against queueing theory. */
#include <math.h>

#include "analysis/sim.h"
#include "engine_rig.h"

#define MESH "topology=mesh:8x8 vcs=4"
#define TORUS "topology=torus:8x8 vcs=4"
#define CUBE "topology=torus:4x4x4 vcs=2 packet=32flits"
#define TREE "topology=tree:4,3 routing=random vcs=2"

/* BookSim2 at commit 28f43299: latency in cycles, or throughput at load 1. */
static const struct {
	const char *fabric;
	const char *traffic;
	double load;
	double figure;
} booksim[] = {
	{ MESH, "uniform", 0.005, 40.22 },   { MESH, "uniform", 0.1, 42.42 },
	{ MESH, "uniform", 0.2, 46.37 },     { MESH, "uniform", 0.3, 54.14 },
	{ MESH, "uniform", 0.35, 61.52 },    { MESH, "uniform", 1.0, 0.4447 },
	{ MESH, "transpose", 0.005, 40.02 }, { MESH, "transpose", 0.05, 41.13 },
	{ MESH, "transpose", 0.11, 46.24 },  { TORUS, "uniform", 0.005, 34.34 },
	{ TORUS, "uniform", 0.1, 35.64 },    { TORUS, "uniform", 0.2, 38.03 },
	{ TORUS, "uniform", 0.3, 41.37 },    { CUBE, "uniform", 0.005, 53.18 },
	{ CUBE, "uniform", 0.1, 59.92 },     { CUBE, "uniform", 0.2, 69.28 },
	{ TREE, "uniform", 0.005, 30.90 },   { TREE, "uniform", 0.1, 32.61 },
	{ TREE, "uniform", 0.3, 37.82 },     { TREE, "uniform", 0.4, 42.53 },
	{ TREE, "uniform", 0.47, 47.92 },    { TREE, "uniform", 1.0, 0.6028 },
};

static struct wf_sim_result simulate(const char *settings, const char *traffic,
				     double load, uint64_t seed)
{
	struct wf_fabric *fabric = rig_fabric("preset=textbook %s", settings);
	struct wf_sim_spec spec = { { traffic, load, .seed = seed },
				    .warmup_ps = WF_NEVER };
	struct wf_sim_result result;
	struct wf_error err;

	assert_int_equal(wf_sim_run(fabric->routing, &spec, &result, &err), 0);
	wf_fabric_del(fabric);
	return result;
}

static void within_3_percent_of_booksim(void **state)
{
	double worst = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(booksim); i++) {
		struct wf_sim_result r = simulate(booksim[i].fabric,
						  booksim[i].traffic,
						  booksim[i].load, 1);
		bool full = booksim[i].load == 1;
		double figure = full ? r.accepted_load :
				       r.latency_mean_ps / 1000;

		assert_true(r.converged);
		assert_int_equal(r.saturated, full);
		assert_float_equal(figure, booksim[i].figure,
				   0.03 * booksim[i].figure);
		worst = fmax(worst, fabs(figure / booksim[i].figure - 1));
	}
	print_message("# the largest difference is %.1f%%\n", 100 * worst);
}

/*
 * Neighbours on a ring never meet, so a packet waits only in its source's
 * queue, for load * (flits - 1) / (2 * (1 - load)) cycles on average.
 */
static void confidence_intervals_cover_the_truth(void **state)
{
	double true_ps = 1000 * (5 * 2 + 8 + 1 + 0.5 * 7 / (2 * 0.5));
	unsigned int seed, covered = 0;

	for (seed = 0; seed < 40; seed++) {
		struct wf_sim_result r =
			simulate("topology=torus:8", "neighbour", 0.5, seed);

		assert_true(r.converged && !r.saturated);
		assert_float_equal(r.cable_use, 0.25, 0.01);
		covered += fabs(r.latency_mean_ps - true_ps) <=
			   r.latency_error_ps;
	}
	assert_in_range(covered, 33, 40);
}

/* Under transpose seven flows share a cable, and the rest hardly notice. */
static void a_few_growing_queues_are_saturation(void **state)
{
	assert_false(simulate(MESH, "transpose", 0.13, 1).saturated);
	assert_true(simulate(MESH, "transpose", 0.155, 1).saturated);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(within_3_percent_of_booksim),
		cmocka_unit_test(confidence_intervals_cover_the_truth),
		cmocka_unit_test(a_few_growing_queues_are_saturation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
