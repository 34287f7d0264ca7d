// SPDX-License-Identifier: MIT
/*
 * Routing on de Bruijn networks: shift the destination's digits in, all from
 * the right or all from the left, whichever leaves more overlap to keep.
 *
 * The source settles the direction. The rest of the state is the phase of the
 * peak rule (see shortest.c), with switches ranked by their numbers. A route of
 * n hops has at most n / 2 peaks.
 */
#include <stdlib.h>

#include "route/algorithms.h"
#include "topo/debruijn.h"

enum direction {
	LEFT,
	RIGHT,
	NR_DIRECTIONS
};

struct shift {
	uint32_t base;
	uint32_t nr_digits;
	uint32_t powers[WF_MAX_DIMS + 1];
};

static int shift_init(struct wf_routing *routing, struct wf_error *err)
{
	const struct wf_topo *topo = routing->topo;
	struct shift *s = calloc(1, sizeof(*s));
	unsigned int nr_classes, i;

	if (!s)
		return wf_no_memory(err);
	routing->priv = s;
	s->base = wf_debruijn_base(topo);
	s->nr_digits = topo->shape.n[0];
	for (s->powers[0] = 1, i = 0; i < s->nr_digits; i++)
		s->powers[i + 1] = s->powers[i] * s->base;

	/* The only routes of two hops among four nodes are 0, 1, 3 and back. */
	nr_classes = topo->nr_hosts <= 4 ? 1 : s->nr_digits / 2 + 1;
	routing->nr_states = 2 * nr_classes * NR_DIRECTIONS;
	for (i = 0; i < routing->nr_states; i++)
		routing->states[i].vc_class = i / NR_DIRECTIONS / 2;
	return 0;
}

/* The fewest left shifts that make @to of @from: the right shifts back, too. */
static uint32_t left_shifts(const struct shift *s, uint32_t from, uint32_t to)
{
	uint32_t h = 0;

	while (from % s->powers[s->nr_digits - h] != to / s->powers[h])
		h++;
	return h;
}

static uint32_t shifted(const struct shift *s, uint32_t x, uint32_t dst,
			enum direction direction)
{
	uint32_t n = s->nr_digits, top = s->powers[n - 1];

	if (direction == LEFT)
		return x % top * s->base +
		       dst / s->powers[left_shifts(s, x, dst) - 1] % s->base;
	return x / s->base +
	       dst / s->powers[n - left_shifts(s, dst, x)] % s->base * top;
}

static unsigned int shift_next(const struct wf_routing *routing, uint32_t node,
			       uint32_t dst, unsigned int state,
			       struct wf_hop *hops)
{
	const struct wf_topo *topo = routing->topo;
	const struct shift *s = routing->priv;
	uint32_t x = node - topo->nr_hosts, y, port = 0;
	unsigned int phase = state / NR_DIRECTIONS;

	if (wf_is_host(topo, node))
		return wf_hops_range(hops, 0, 1,
				     left_shifts(s, node, dst) <=
						     left_shifts(s, dst, node) ?
					     LEFT :
					     RIGHT);
	if (x == dst)
		return wf_hops_deliver(topo, node, dst, hops);

	y = shifted(s, x, dst, state % NR_DIRECTIONS);
	while (wf_peer_node(topo, wf_port_id(topo, node, port)) !=
	       wf_switch_node(topo, y))
		port++;
	if (phase % 2 != (y > x))
		state += NR_DIRECTIONS;
	return wf_hops_range(hops, port, state < routing->nr_states, state);
}

const struct wf_algorithm wf_shift = {
	.name = "shift",
	.supports = wf_topo_is_debruijn,
	.init = shift_init,
	.next = shift_next,
};
