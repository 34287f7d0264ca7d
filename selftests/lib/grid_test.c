// SPDX-License-Identifier: MIT
/* Tori, meshes and hypercubes, their dimension-order routes and their tables. */
#include <stdlib.h>
#include <string.h>

#include "route/check.h"
#include "route_rig.h"
#include "topo/grid.h"

static uint32_t distance(const struct wf_grid *grid, uint32_t src, uint32_t dst)
{
	uint32_t sum = 0;
	unsigned int d;

	for (d = 0; d < grid->nr_dims; d++) {
		const struct wf_grid_dim *dim = &grid->dims[d];
		uint32_t apart = abs((int)wf_grid_coord(dim, src) -
				     (int)wf_grid_coord(dim, dst));

		sum += dim->wraps ? min(apart, dim->size - apart) : apart;
	}
	return sum;
}

static void assert_in_dimension_order(const struct wf_routing *routing,
				      const struct wf_grid *grid, uint32_t src,
				      uint32_t dst)
{
	struct wf_walk walk = wf_walk_start(routing, src, dst);
	const struct wf_topo *topo = routing->topo;
	uint32_t from = src;
	unsigned int d = 0;

	while (wf_walk_step(&walk) > 0 && !wf_is_host(topo, walk.node)) {
		uint32_t to = walk.node - topo->nr_hosts;

		while (to != from &&
		       wf_grid_coord(&grid->dims[d], to) ==
			       wf_grid_coord(&grid->dims[d], from))
			assert_true(++d < grid->nr_dims);
		from = to;
	}
	assert_int_equal(walk.node, dst);
}

/* Of the function, and then of the table that is derived from it. */
static void assert_routes_are_right(struct wf_fabric *f)
{
	struct wf_grid grid = wf_grid_of(f->topo);
	uint32_t src, dst, pass;

	for (pass = 0; pass < 2; pass++) {
		for (src = 0; src < f->topo->nr_hosts; src++) {
			for (dst = 0; dst < f->topo->nr_hosts; dst++) {
				assert_int_equal(route_length(f->routing, src,
							      dst),
						 distance(&grid, src, dst));
				assert_in_dimension_order(f->routing, &grid,
							  src, dst);
			}
		}
		assert_ok(wf_routing_compile(f->routing, &err));
	}
	wf_fabric_del(f);
}

static void awkward_shapes_have_their_cables_and_routes(void **state)
{
	static const struct {
		const char *spec;
		uint32_t switch_cables;
	} shapes[] = {
		{ "torus:1", 0 },      { "torus:2", 1 },
		{ "torus:2x2", 4 },    { "torus:1x4", 4 },
		{ "torus:3x2x2", 24 }, { "torus:4x4", 32 },
		{ "torus:5x5", 50 },   { "mesh:3x1x4", 17 },
		{ "hypercube:4", 32 },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(shapes); i++) {
		struct wf_fabric *f = rig_fabric("topology=%s", shapes[i].spec);

		assert_int_equal(f->topo->nr_cables - f->topo->nr_hosts,
				 shapes[i].switch_cables);
		assert_routes_are_right(f);
	}
}

static void random_shapes_have_right_routes(void **state)
{
	struct wf_random rng = { 2 };
	int round;

	for (round = 0; round < 60; round++) {
		uint32_t x = 1 + wf_random_below(&rng, 7),
			 y = 1 + wf_random_below(&rng, 5);
		uint32_t z = 1 + wf_random_below(&rng, 4),
			 bits = wf_random_next(&rng);

		assert_routes_are_right(
			rig_fabric("topology=%s:%ux%ux%u vcs=2 tie=%s ports=%s",
				   bits & 3 ? "torus" : "mesh", x, y, z,
				   bits & 4 ? "split" : "positive",
				   bits & 8 ? "one" : "all"));
	}
}

static uint32_t count_ties_going_plus(const char *tie)
{
	struct wf_fabric *f = rig_fabric("topology=torus:4x6 tie=%s", tie);
	struct wf_hop hops[WF_MAX_HOPS];
	uint32_t sw, count = 0;

	for (sw = 0; sw < 24; sw++) {
		uint32_t node = wf_switch_node(f->topo, sw);

		wf_route_lookup(f->routing, node, sw ^ 2, 0, hops);
		count += hops[0].port == 0;
		wf_route_lookup(f->routing, node, (sw + 12) % 24, 0, hops);
		count += hops[0].port == 2;
	}
	wf_fabric_del(f);
	return count;
}

static void half_way_ties_split_evenly(void **state)
{
	assert_int_equal(count_ties_going_plus("split"), 24);
	assert_int_equal(count_ties_going_plus("positive"), 48);
}

static void a_ring_without_its_dateline_is_refused(void **state)
{
	struct wf_fabric *f = rig_fabric("topology=torus:5");
	struct wf_error err;

	f->routing->states[1].vc_class = 0;
	assert_int_equal(wf_routing_check(f->routing, &err), -EDEADLK);
	assert_non_null(strstr(err.text, "cycle of 5 channels"));
	wf_fabric_del(f);
}

/* Returns a digest of when each message arrived. */
static uint64_t run_two_equal_flows(const char *settings)
{
	struct wf_fabric *f = rig_fabric("topology=mesh:4 %s", settings);
	const struct outcome *a, *b;
	static struct rig rig;
	uint64_t digest;

	rig_start(&rig, f, 0);
	a = rig_send(&rig, (struct wf_message){
				   .src = 0, .dst = 2, .bytes = 1 << 20 });
	b = rig_send(&rig, (struct wf_message){
				   .src = 1, .dst = 3, .bytes = 1 << 20 });
	rig_drain(&rig);
	assert_in_range(a->arrived_ps, b->arrived_ps * 98 / 100,
			b->arrived_ps * 102 / 100);
	digest = a->arrived_ps * 31 + b->arrived_ps;
	rig_stop(&rig);
	wf_fabric_del(f);
	return digest;
}

static void equal_flows_finish_together_and_do_so_again(void **state)
{
	static const char *const settings[] = {
		"vcs=1",	   "vcs=2",	 "vcs=4",
		"preset=textbook", "preset=edr", "preset=edr vcs=1",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(settings); i++)
		assert_int_equal(run_two_equal_flows(settings[i]),
				 run_two_equal_flows(settings[i]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(awkward_shapes_have_their_cables_and_routes),
		cmocka_unit_test(random_shapes_have_right_routes),
		cmocka_unit_test(half_way_ties_split_evenly),
		cmocka_unit_test(a_ring_without_its_dateline_is_refused),
		cmocka_unit_test(equal_flows_finish_together_and_do_so_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
