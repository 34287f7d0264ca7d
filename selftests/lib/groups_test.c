// SPDX-License-Identifier: MIT
/* The HyperFatTree and the dragonfly. */
#include "analysis/power.h"
#include "route/check.h"
#include "route_rig.h"
#include "topo/figures.h"

static void sizes_and_power_are_the_known_ones(void **state)
{
	static const struct {
		const char *topology;
		uint32_t hosts, switches, cables, diameter;
		double ports, crosspoints; /* per host */
	} known[] = {
		{ "hyperfattree:8", 1056, 792, 2640, 5, 6, 48 },
		{ "hyperfattree:12", 5256, 2628, 13140, 5, 6, 72 },
		{ "hyperfattree:24", 83232, 20808, 208080, 5, 6, 144 },
		{ "dragonfly:12,24,12", 83232, 6936, 121380, 3, 3.917,
		  184.083 },
		{ "fattree:2,2,2,4,4", 16, 20, 32, 4, 5, 20 },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(known); i++) {
		struct wf_fabric *f = rig_fabric(
			"topology=%s port-power=2W crosspoint-power=5mW",
			known[i].topology);
		struct wf_power power = wf_power_of(f->topo, &f->params);
		struct wf_topo_figures figures = {};
		double hosts = known[i].hosts;

		assert_ok(wf_topo_measure(f->topo, &figures, &err));
		assert_int_equal(f->topo->nr_hosts, known[i].hosts);
		assert_int_equal(f->topo->nr_switches, known[i].switches);
		assert_int_equal(figures.switch_cables, known[i].cables);
		assert_int_equal(figures.diameter, known[i].diameter);
		assert_int_equal(figures.nr_sampled, 0);
		assert_float_equal(power.ports / hosts, known[i].ports, 0.001);
		assert_float_equal(power.crosspoints / hosts,
				   known[i].crosspoints, 0.001);
		assert_float_equal(power.watts / hosts,
				   2 * known[i].ports +
					   0.005 * known[i].crosspoints,
				   0.002);
		wf_fabric_del(f);
	}
}

static void every_routing_is_sound_at_a_thousand_hosts(void **state)
{
	static const char *const fabrics[] = {
		"hyperfattree:8 routing=minimal vcs=1",
		"hyperfattree:8 routing=valiant vcs=2",
		"dragonfly:4,8,4 routing=minimal vcs=2",
		"dragonfly:4,8,4 routing=ugal vcs=3",
		"dragonfly:4,8,4,12 routing=valiant vcs=3",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(fabrics); i++) {
		struct wf_fabric *f = rig_fabric("topology=%s", fabrics[i]);

		assert_ok(wf_routing_compile(f->routing, &err));
		wf_fabric_del(f);
	}
}

/* The fewest and the most switches that packets into the next group cross. */
static void assert_crossings(const char *fabric, uint32_t least, uint32_t most)
{
	struct wf_fabric *f = rig_fabric("topology=%s", fabric);
	uint32_t fewest = WF_NONE, longest = 0, i;
	static struct rig rig;

	rig_start(&rig, f, 0);
	for (i = 0; i < RIG_MAX_MESSAGES; i++) {
		uint32_t src = 7 * i % f->topo->nr_hosts;

		rig_send(&rig, (struct wf_message){
				       .src = src,
				       .dst = (src / f->topo->host_period + 1 +
					       i % 5) *
						      f->topo->host_period %
						      f->topo->nr_hosts +
					      i % f->topo->host_period,
			       });
	}
	rig_drain(&rig);
	for (i = 0; i < RIG_MAX_MESSAGES; i++) {
		fewest = min(fewest, rig.outcomes[i].switches);
		longest = max(longest, rig.outcomes[i].switches);
	}
	assert_in_range(fewest, least, most);
	assert_int_equal(longest, most);
	rig_stop(&rig);
	wf_fabric_del(f);
}

static void routes_between_groups_have_the_known_lengths(void **state)
{
	assert_crossings("hyperfattree:8", 6, 6);
	assert_crossings("hyperfattree:8 routing=valiant", 7, 11);
	assert_crossings("dragonfly:2,4,2", 2, 4);
	assert_crossings("dragonfly:2,4,2 routing=valiant", 3, 6);
}

static void global_cables_join_all_groups_evenly_at_their_own_rate(void **state)
{
	static const struct {
		const char *topology;
		uint32_t groups, each;
	} cases[] = {
		{ "hyperfattree:4", 9, 1 },
		{ "dragonfly:2,4,2", 9, 1 },
		{ "dragonfly:1,4,3,5", 5, 3 },
		{ "dragonfly:1,5,2,4", 4, 3 },
	};
	uint32_t c, a, b;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct wf_fabric *f = rig_fabric(
			"topology=%s global-rate=40Gbit global-delay=300ns",
			cases[i].topology);
		const struct wf_topo *topo = f->topo;
		uint32_t size = topo->nr_switches / cases[i].groups,
			 between[9][9] = {};

		for (c = 0; c < topo->nr_cables; c++) {
			const struct wf_cable *cable = &topo->cables[c];
			uint32_t node = topo->ports[cable->ends[0]].node;

			b = (topo->ports[cable->ends[1]].node -
			     topo->nr_hosts) /
			    size;
			a = wf_is_host(topo, node) ?
				    b :
				    (node - topo->nr_hosts) / size;
			between[min(a, b)][max(a, b)]++;
			assert_int_equal(cable->rate_bps,
					 a == b ? 100000000000 : 40000000000);
			assert_int_equal(cable->delay_ps,
					 a == b ? 10000 : 300000);
		}
		for (a = 0; a < cases[i].groups; a++)
			for (b = a + 1; b < cases[i].groups; b++)
				assert_int_equal(between[a][b], cases[i].each);
		wf_fabric_del(f);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_and_power_are_the_known_ones),
		cmocka_unit_test(every_routing_is_sound_at_a_thousand_hosts),
		cmocka_unit_test(routes_between_groups_have_the_known_lengths),
		cmocka_unit_test(
			global_cables_join_all_groups_evenly_at_their_own_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
