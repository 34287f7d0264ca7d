// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>

#include "route/check.h"
#include "route_rig.h"
#include "topo/cluster.h"
#include "topo/figures.h"
#include "topo/graph.h"

#define TO_THREE_PLACES 0.0006
#define SURVIVAL_TRIALS 2000U

static const struct {
	const char *topology;
	uint32_t nodes, links, degree, diameter;
	double distance, shift_route;
	unsigned int shift_vcs, shortest_vcs;
} known[] = {
	{ "excess:2", 9, 21, 5, 2, 1.417, 1.417, 2, 1 },
	{ "excess:3", 27, 75, 6, 3, 2.077, 2.128, 2, 2 },
	{ "excess:4", 81, 237, 6, 4, 2.833, 2.978, 3, 2 },
	{ "excess:5", 243, 723, 6, 5, 3.674, 3.907, 3, 3 },
	{ "excess:6", 729, 2181, 6, 6, 4.572, 4.875, 4, 3 },
	{ "debruijn:2", 4, 5, 3, 2, 1.167, 1.167, 1, 1 },
	{ "debruijn:3", 8, 13, 4, 3, 1.643, 1.643, 2, 1 },
	{ "debruijn:4", 16, 29, 4, 4, 2.142, 2.258, 3, 2 },
	{ "debruijn:5", 32, 61, 4, 5, 2.754, 2.984, 3, 2 },
	{ "debruijn:6", 64, 125, 4, 6, 3.453, 3.801, 4, 3 },
};

static void sizes_distances_and_vcs_are_the_known_ones(void **state)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(known); i++) {
		struct wf_fabric *f =
			rig_fabric("topology=%s", known[i].topology);
		struct wf_topo_figures figures = {};
		uint32_t node, ports = 0;

		assert_ok(wf_topo_measure(f->topo, &figures, &err));
		assert_int_equal(f->topo->nr_switches, known[i].nodes);
		assert_int_equal(figures.switch_cables, known[i].links);
		assert_int_equal(figures.diameter, known[i].diameter);
		assert_float_equal(figures.mean_distance, known[i].distance,
				   TO_THREE_PLACES);
		for (node = 0; node < wf_nr_nodes(f->topo); node++)
			ports = max(ports, wf_node_nr_ports(f->topo, node));
		assert_int_equal(ports - 1, known[i].degree);

		assert_string_equal(f->routing->algorithm->name, "shortest");
		assert_int_equal(f->routing->nr_classes, known[i].shortest_vcs);
		assert_float_equal(mean_route_length(f->routing),
				   known[i].distance, TO_THREE_PLACES);
		assert_ok(wf_routing_check(f->routing, &err));

		reroute(f, "shift");
		assert_int_equal(f->routing->nr_classes, known[i].shift_vcs);
		assert_float_equal(mean_route_length(f->routing),
				   known[i].shift_route, TO_THREE_PLACES);
		assert_ok(wf_routing_check(f->routing, &err));
		wf_fabric_del(f);
	}
}

static void fewer_vcs_make_longer_routes(void **state)
{
	static const double means[] = { 6.754, 4.682 };
	unsigned int vcs;

	for (vcs = 1; vcs <= 2; vcs++) {
		struct wf_fabric *f =
			rig_fabric("topology=excess:6 vcs=%u", vcs);

		assert_float_equal(mean_route_length(f->routing),
				   means[vcs - 1], TO_THREE_PLACES);
		assert_non_null(strstr(f->routing->note, "need 3 VCs"));
		assert_ok(wf_routing_check(f->routing, &err));
		wf_fabric_del(f);
	}
}

static void clusters_have_the_known_sizes(void **state)
{
	static const uint32_t largest[] = { 2, 3, 5, 8, 13 };
	uint32_t n, host, i;

	for (n = 2; n <= 6; n++) {
		struct wf_fabric *f =
			rig_fabric("topology=excess:%u routing=shift", n);
		uint32_t sizes[128] = {}, values = 0, lonely = 0, most = 0;

		for (host = 0; host < f->topo->nr_hosts; host++)
			sizes[wf_excess_value(f->topo, host) + 64]++;
		for (i = 0; i < ARRAY_SIZE(sizes); i++) {
			values += sizes[i] > 0;
			lonely += sizes[i] == 1;
			most = max(most, sizes[i]);
		}
		assert_int_equal(values, BIT(n + 1) - 1);
		assert_int_equal(lonely, 2 * n + 1);
		assert_int_equal(most, largest[n - 2]);
		wf_fabric_del(f);
	}
}

static int find(const struct wf_fabric *f, uint32_t src, const char *name)
{
	struct wf_error err;
	uint32_t host = 0;

	return wf_destination_find(f->topo, src, name, &host, &err) ?:
								      (int)host;
}

static void hosts_go_by_code(void **state)
{
	struct wf_fabric *f = rig_fabric("topology=excess:3");

	assert_int_equal(find(f, 0, "c---"), 0);
	assert_int_equal(find(f, 0, "c00+"), 14);
	assert_int_equal(find(f, 0, "C+--"), 18);
	assert_int_equal(find(f, 0, "c+-"), -EINVAL);
	assert_int_equal(find(f, 0, "c+-1"), -EINVAL);
	wf_fabric_del(f);

	f = rig_fabric("topology=debruijn:4");
	assert_int_equal(find(f, 0, "c0110"), 6);
	assert_int_equal(find(f, 0, "v6"), -EINVAL);
	wf_fabric_del(f);
}

/* Value 1 is hosts 14, 15 and 18. Host 5 is next to 15, and host 0 to 18. */
static void a_value_is_its_nearest_live_member(void **state)
{
	struct wf_fabric *f = rig_fabric("topology=excess:3");

	assert_int_equal(find(f, 14, "v1"), 14);
	assert_int_equal(find(f, 5, "v1"), 15);
	assert_int_equal(find(f, 0, "V+1"), 18);
	assert_int_equal(find(f, 9, "v-7"), 0);
	assert_int_equal(find(f, 0, "v8"), -EINVAL);
	assert_int_equal(find(f, 0, "v"), -EINVAL);

	assert_ok(wf_topo_fail(f->topo, "s15,c+--", &err));
	assert_int_equal(find(f, 5, "v1"), 14);
	assert_int_equal(find(f, 0, "v1"), 14);
	assert_ok(wf_topo_fail(f->topo, "h14", &err));
	assert_int_equal(find(f, 0, "v1"), -EHOSTUNREACH);
	wf_fabric_del(f);
}

static void mend(struct wf_topo *topo)
{
	uint32_t i;

	for (i = 0; i < topo->nr_cables; i++)
		topo->cables[i].down = false;
}

static void fail_switch(struct wf_topo *topo, uint32_t sw)
{
	assert_ok(wf_topo_fail(
		topo, wf_node_name(topo, wf_switch_node(topo, sw)).s, &err));
}

static void excess_4_is_routed_after_three_failures(void **state)
{
	struct wf_fabric *f = rig_fabric("topology=excess:4 routing=shift");
	struct wf_random rng = { 1 };
	unsigned int round, i;

	for (round = 0; round < 300; round++) {
		uint32_t victim = wf_random_below(&rng, 81);

		mend(f->topo);
		/* Every other time, three neighbours of one switch. */
		for (i = 0; i < 3; i++)
			fail_switch(f->topo,
				    round % 2 ?
					    wf_random_below(&rng, 81) :
					    wf_peer_node(f->topo,
							 wf_switch_port(f->topo,
									victim,
									i)) -
						    81);
		f->params.vcs = 1 + round / 2 % 4;
		reroute(f, "shift");
		assert_ok(wf_routing_check(f->routing, &err));
	}
	wf_fabric_del(f);
}

/* Counts the sets of @more further switches, from @first on, that part it. */
static unsigned int partitions(struct wf_topo *topo, uint32_t *chosen,
			       unsigned int count, unsigned int more)
{
	uint32_t sw = count ? chosen[count - 1] + 1 : 0;
	unsigned int found = 0;
	struct wf_error why;

	if (!more) {
		mend(topo);
		while (count--)
			fail_switch(topo, chosen[count]);
		return wf_topo_check_whole(topo, &why) != 0;
	}
	for (; sw < topo->nr_switches; sw++) {
		chosen[count] = sw;
		found += partitions(topo, chosen, count + 1, more - 1);
	}
	return found;
}

static void connectivity_is_four_and_two(void **state)
{
	static const struct {
		const char *topology;
		unsigned int enough;
		bool try_enough;
	} cases[] = {
		{ "excess:2", 4, true },   { "excess:3", 4, true },
		{ "excess:4", 4, false },  { "debruijn:3", 2, true },
		{ "debruijn:6", 2, true },
	};
	uint32_t chosen[4];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct wf_fabric *f =
			rig_fabric("topology=%s", cases[i].topology);

		assert_int_equal(
			partitions(f->topo, chosen, 0, cases[i].enough - 1), 0);
		if (cases[i].try_enough)
			assert_int_not_equal(partitions(f->topo, chosen, 0,
							cases[i].enough),
					     0);
		wf_fabric_del(f);
	}
}

/* The percentage of trials in which the hosts that are left stay connected. */
static double survival(const char *topology, double chance)
{
	struct wf_fabric *f = rig_fabric("topology=%s", topology);
	unsigned int trial, whole = 0;
	struct wf_random rng = { 1 };
	struct wf_error why;
	uint32_t sw;

	for (trial = 0; trial < SURVIVAL_TRIALS; trial++) {
		mend(f->topo);
		for (sw = 0; sw < f->topo->nr_switches; sw++)
			if (wf_random_unit(&rng) < chance)
				fail_switch(f->topo, sw);
		whole += !wf_topo_check_whole(f->topo, &why);
	}
	wf_fabric_del(f);
	return 100.0 * whole / SURVIVAL_TRIALS;
}

static void excess_outlives_binary(void **state)
{
	static const char *const topologies[] = { "excess:4", "debruijn:6",
						  "torus:9x9", "torus:4x4x5" };
	size_t i;

	assert_float_equal(survival("excess:4", 0.2), 99, 1);
	assert_float_equal(survival("debruijn:6", 0.2), 82, 3);
	for (i = 0; i < ARRAY_SIZE(topologies); i++)
		print_message(
			"# %-12s connected at 10 to 40%% failed: %.1f %.1f %.1f %.1f\n",
			topologies[i], survival(topologies[i], 0.1),
			survival(topologies[i], 0.2),
			survival(topologies[i], 0.3),
			survival(topologies[i], 0.4));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_distances_and_vcs_are_the_known_ones),
		cmocka_unit_test(fewer_vcs_make_longer_routes),
		cmocka_unit_test(clusters_have_the_known_sizes),
		cmocka_unit_test(hosts_go_by_code),
		cmocka_unit_test(a_value_is_its_nearest_live_member),
		cmocka_unit_test(excess_4_is_routed_after_three_failures),
		cmocka_unit_test(connectivity_is_four_and_two),
		cmocka_unit_test(excess_outlives_binary),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
