// SPDX-License-Identifier: MIT
#include "analysis/pattern.h"
#include "analysis/traffic.h"
#include "base/units.h"
#include "engine_rig.h"

static void permutations_are_as_defined(void **state)
{
	static const struct {
		const char *topology, *name;
		uint32_t src, dst;
	} cases[] = {
		{ "mesh:8x8", "transpose", 013, 031 },
		{ "mesh:3x3", "Transpose", 1, 3 },
		{ "mesh:8x8", "bitcomp", 013, 064 },
		{ "mesh:8x8", "bitrev", 003, 060 },
		{ "mesh:8x8", "shuffle", 041, 003 },
		{ "torus:8x8", "tornado", 016, 041 },
		{ "torus:5", "tornado", 4, 1 },
		{ "torus:8x8", "neighbour", 017, 020 },
		{ "tree:4,2", "neighbor", 15, 0 },
		{ "tree:4,2", "worst-case", 1, 5 },
		{ "mesh:1", "random-permutation", 0, 0 },
		{ "mesh:5x5", "random-permutation", 0, WF_NONE },
	};
	struct wf_random rng = { 0 };
	struct wf_pattern pattern;
	struct wf_error err;
	uint32_t i, host;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct wf_fabric *fabric =
			rig_fabric("topology=%s", cases[i].topology);
		uint64_t seen = 0;

		assert_int_equal(wf_pattern_init(&pattern, cases[i].name,
						 fabric->topo, NULL, 0, 1,
						 &err),
				 0);
		if (cases[i].dst != WF_NONE)
			assert_int_equal(wf_pattern_draw(&pattern, cases[i].src,
							 &rng),
					 cases[i].dst);
		for (host = 0; host < pattern.nr_senders; host++)
			seen |= 1ULL << wf_pattern_draw(&pattern, host, &rng);
		assert_int_equal(__builtin_popcountll(seen),
				 fabric->topo->nr_hosts);
		wf_pattern_uninit(&pattern);
		wf_fabric_del(fabric);
	}
}

static void a_hotspot_gets_its_share_and_a_dead_host_none(void **state)
{
	struct wf_fabric *fabric = rig_fabric("topology=torus:5 fail=s1");
	uint32_t counts[5] = { 0 }, i;
	struct wf_random rng = { 0 };
	struct wf_pattern pattern;
	struct wf_error err;

	assert_int_equal(wf_pattern_init(&pattern, "hotspot:h3,0.2",
					 fabric->topo, NULL, 0, 1, &err),
			 0);
	assert_int_equal(pattern.nr_senders, 4);
	for (i = 0; i < 100000; i++)
		counts[wf_pattern_draw(&pattern, i % 4, &rng)]++;
	assert_in_range(counts[0], 19500, 20500);
	assert_int_equal(counts[1], 0);
	assert_in_range(counts[3], 39500, 40500);
	wf_pattern_uninit(&pattern);
	wf_fabric_del(fabric);
}

struct background {
	struct wf_traffic *traffic;
	uint64_t nr_arrived;
	uint64_t own_ps;
};

static void sent(void *ctx, const struct wf_message *msg, uint64_t time_ps)
{
	struct background *b = ctx;

	if (wf_is_traffic(msg))
		assert_int_equal(wf_traffic_sent(b->traffic, msg), 0);
}

static void arrived(void *ctx, const struct wf_message *msg, uint64_t time_ps)
{
	struct background *b = ctx;

	if (!wf_is_traffic(msg)) {
		b->own_ps = time_ps;
		return;
	}
	assert_int_equal(msg->src + msg->dst, 3);
	assert_true(wf_traffic_created_ps(msg) < time_ps);
	b->nr_arrived++;
}

/* Hosts 0 and 3 send each other all that they can, past a message from 1 to 2. */
static void traffic_runs_beside_other_messages(void **state)
{
	static const uint32_t hosts[] = { 0, 3 };
	struct wf_traffic_spec spec = { "bitcomp", 1, .hosts = hosts,
					.nr_hosts = 2 };
	struct wf_message own = { .bytes = 1250000, .src = 1, .dst = 2 };
	struct wf_fabric *fabric = rig_fabric("topology=mesh:4");
	struct wf_engine_ops ops = { sent, .arrived = arrived };
	struct background b = { 0 };
	struct wf_engine *engine;
	struct wf_error err;

	assert_int_equal(
		wf_engine_new(&engine, fabric->routing, &ops, &b, &err), 0);
	assert_int_equal(
		wf_traffic_new(&b.traffic, fabric->routing, &spec, &err), 0);
	assert_int_equal(wf_traffic_start(b.traffic, engine, 0, &err), 0);
	assert_int_equal(wf_engine_inject(engine, &own), 0);
	assert_int_equal(wf_engine_advance(engine, 300 * WF_PS_PER_US), 0);
	assert_in_range(b.own_ps, 150 * WF_PS_PER_US, 250 * WF_PS_PER_US);
	assert_in_range(wf_engine_in_flight(engine), 2, 12);
	assert_in_range(b.nr_arrived, 1400, 1600);
	wf_traffic_del(b.traffic);
	wf_engine_del(engine);
	wf_fabric_del(fabric);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(permutations_are_as_defined),
		cmocka_unit_test(a_hotspot_gets_its_share_and_a_dead_host_none),
		cmocka_unit_test(traffic_runs_beside_other_messages),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
