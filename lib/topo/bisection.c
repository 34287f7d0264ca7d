// SPDX-License-Identifier: MIT
/*
 * The narrowest bisection is too hard to find, so a few orders of the hosts are
 * each cut in the middle: their numbers, a grid's longest dimension, and the
 * graph's slowest mode of diffusion. Each switch then joins the side that has
 * the greater part of its cables.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/util.h"
#include "topo/figures.h"
#include "topo/grid.h"

#define DIFFUSION_EFFORT_PORTS (1U << 25)
#define MIN_DIFFUSION_STEPS 32U
#define MAX_DIFFUSION_STEPS 2048U
#define MAX_SETTLING_SWEEPS 8

struct placed_host {
	double position;
	uint32_t host;
};

struct bisector {
	const struct wf_topo *topo;
	struct placed_host *order; /* the live ones */
	uint32_t nr_live;
	int8_t *side; /* per node: -1, 1, or 0 for none yet */
	struct wf_cut best;
};

static int compare_positions(const void *a, const void *b)
{
	const struct placed_host *x = a, *y = b;

	if (x->position != y->position)
		return x->position < y->position ? -1 : 1;
	return x->host < y->host ? -1 : 1;
}

/* Returns whether a switch moved. One that is torn both ways waits at first. */
static bool settle_switches(struct bisector *b, bool must_choose)
{
	const struct wf_topo *topo = b->topo;
	bool moved = false;
	uint32_t node, id;

	for (node = topo->nr_hosts; node < wf_nr_nodes(topo); node++) {
		int8_t side = (int8_t)(b->side[node] ?: must_choose);
		double pull = 0;

		wf_for_each_port(topo, node, id)
			if (wf_port_is_live(topo, id))
				pull += b->side[wf_peer_node(topo, id)] *
					(double)wf_port_cable(topo, id)
						->rate_bps;
		if (pull != 0)
			side = pull > 0 ? 1 : -1;
		moved |= side != b->side[node];
		b->side[node] = side;
	}
	return moved;
}

static void measure_cut(struct bisector *b)
{
	const struct wf_topo *topo = b->topo;
	struct wf_cut cut = {};
	uint32_t i;

	for (i = 0; i < topo->nr_cables; i++) {
		const struct wf_cable *cable = &topo->cables[i];

		if (cable->down ||
		    b->side[topo->ports[cable->ends[0]].node] ==
			    b->side[topo->ports[cable->ends[1]].node])
			continue;
		cut.cables++;
		cut.rate_bps += (double)cable->rate_bps;
	}
	if (cut.rate_bps < b->best.rate_bps)
		b->best = cut;
}

static void cut_order(struct bisector *b)
{
	const struct wf_topo *topo = b->topo;
	int sweeps = MAX_SETTLING_SWEEPS;
	uint32_t i;

	for (i = 0; i < b->nr_live; i++)
		b->side[b->order[i].host] = i < b->nr_live / 2 ? -1 : 1;
	/* The hosts' own cables may be the narrowest place. */
	memset(b->side + topo->nr_hosts, 1, topo->nr_switches);
	measure_cut(b);

	memset(b->side + topo->nr_hosts, 0, topo->nr_switches);
	while (settle_switches(b, false) && --sweeps)
		;
	settle_switches(b, true);
	measure_cut(b);
}

static void cut_longest_dimension(struct bisector *b)
{
	struct wf_grid grid = wf_grid_of(b->topo);
	const struct wf_grid_dim *longest = &grid.dims[grid.nr_dims - 1];
	uint32_t i;

	for (i = 0; i < grid.nr_dims; i++)
		if (grid.dims[i].size > longest->size)
			longest = &grid.dims[i];
	if (longest == &grid.dims[grid.nr_dims - 1])
		return;
	for (i = 0; i < b->nr_live; i++)
		b->order[i].position = wf_grid_coord(longest, b->order[i].host);
	qsort(b->order, b->nr_live, sizeof(*b->order), compare_positions);
	cut_order(b);
}

/* Each node takes its neighbours' mean; then all are centred and rescaled. */
static void diffuse(const struct wf_topo *topo, double *level)
{
	double sum = 0, squares = 0, count = 0, mean, spread;
	uint32_t node, id;

	for (node = 0; node < wf_nr_nodes(topo); node++) {
		double around = 0, degree = 0;

		wf_for_each_port(topo, node, id) {
			if (!wf_port_is_live(topo, id))
				continue;
			around += level[wf_peer_node(topo, id)];
			degree++;
		}
		level[node] = degree > 0 ? around / degree : 0;
		sum += level[node] * degree;
		squares += level[node] * level[node] * degree;
		count += degree;
	}
	mean = sum / count;
	spread = sqrt(fmax(squares / count - mean * mean, 1e-12));
	for (node = 0; node < wf_nr_nodes(topo); node++)
		level[node] = (level[node] - mean) / spread;
}

static int cut_slowest_mode(struct bisector *b, struct wf_error *err)
{
	uint32_t steps = DIFFUSION_EFFORT_PORTS / b->topo->nr_ports, i;
	struct wf_random rng = {};
	double *level;

	if (steps < MIN_DIFFUSION_STEPS)
		return 0;
	level = calloc(wf_nr_nodes(b->topo), sizeof(*level));
	if (!level)
		return wf_no_memory(err);
	for (i = 0; i < wf_nr_nodes(b->topo); i++)
		level[i] = wf_random_unit(&rng);
	for (i = 0; i < min(steps, MAX_DIFFUSION_STEPS); i++)
		diffuse(b->topo, level);
	for (i = 0; i < b->nr_live; i++)
		b->order[i].position = level[b->order[i].host];
	free(level);
	qsort(b->order, b->nr_live, sizeof(*b->order), compare_positions);
	cut_order(b);
	return 0;
}

int wf_topo_bisect(const struct wf_topo *topo, struct wf_cut *cut,
		   struct wf_error *err)
{
	struct bisector b = {
		.topo = topo,
		.order = calloc(topo->nr_hosts, sizeof(*b.order)),
		.side = calloc(wf_nr_nodes(topo), sizeof(*b.side)),
		.best.rate_bps = INFINITY,
	};
	uint32_t host;
	int ret = 0;

	if (!b.order || !b.side) {
		ret = wf_no_memory(err);
		goto out;
	}
	for (host = 0; host < topo->nr_hosts; host++)
		if (wf_node_is_live(topo, host))
			b.order[b.nr_live++].host = host;
	cut_order(&b);
	if (wf_topo_is_grid(topo))
		cut_longest_dimension(&b);
	if (b.best.cables)
		ret = cut_slowest_mode(&b, err);
	*cut = b.best;
out:
	free(b.order);
	free(b.side);
	return ret;
}
