// SPDX-License-Identifier: MIT
/*
 * Adaptive routing on grids, with escape VCs. A packet may take any port that
 * brings it closer, on the adaptive VCs. Those can wait on each other in a
 * circle, so every list ends with the dimension-order hop on an escape VC.
 *
 * A packet may leave the escape VCs again, and so its escape class must not
 * depend on how it came: it is the first while the wrap-around cable of the
 * ring still lies ahead, and the second otherwise.
 */
#include <stdlib.h>

#include "route/algorithms.h"
#include "topo/grid.h"

enum {
	ADAPTIVE,
	ESCAPE,
	ESCAPE_BEFORE_WRAP
};

static int duato_init(struct wf_routing *routing, struct wf_error *err)
{
	struct wf_grid *grid = malloc(sizeof(*grid));
	unsigned int d;

	if (!grid)
		return wf_no_memory(err);
	*grid = wf_grid_of(routing->topo);
	routing->priv = grid;
	routing->adaptive = true;
	routing->nr_states = ESCAPE + 1;
	for (d = 0; d < grid->nr_dims; d++)
		if (grid->dims[d].wraps)
			routing->nr_states = ESCAPE_BEFORE_WRAP + 1;
	routing->states[ADAPTIVE].needs_escape = true;
	routing->states[ESCAPE].vc_class = 1;
	routing->states[ESCAPE_BEFORE_WRAP].vc_class = 2;
	return 0;
}

static unsigned int duato_next(const struct wf_routing *routing, uint32_t node,
			       uint32_t dst, unsigned int state,
			       struct wf_hop *hops)
{
	const struct wf_topo *topo = routing->topo;
	const struct wf_grid *grid = routing->priv;
	unsigned int count = 0, escape = ESCAPE, d;

	if (wf_is_host(topo, node))
		return wf_hops_range(hops, 0, grid->nr_host_ports, ADAPTIVE);
	for (d = 0; d < grid->nr_dims; d++) {
		const struct wf_grid_dim *dim = &grid->dims[d];
		uint32_t from = wf_grid_coord(dim, node - topo->nr_hosts);
		uint32_t to = wf_grid_coord(dim, dst);
		uint32_t twice = 2 * (to > from ? to - from : from - to);
		uint16_t straight = to > from ? dim->plus_port :
						dim->minus_port;
		uint16_t around = to > from ? dim->minus_port : dim->plus_port;
		bool wrap = dim->wraps && twice > dim->size;

		if (from == to)
			continue;
		if (wrap && !count)
			escape = ESCAPE_BEFORE_WRAP;
		hops[count++] =
			(struct wf_hop){ wrap ? around : straight, ADAPTIVE };
		if (dim->wraps && twice == dim->size)
			hops[count++] = (struct wf_hop){ around, ADAPTIVE };
	}
	if (!count)
		return wf_hops_deliver(topo, node, dst, hops);
	hops[count] = (struct wf_hop){ hops[0].port, escape };
	return count + 1;
}

const struct wf_algorithm wf_duato = {
	.name = "adaptive",
	.supports = wf_topo_is_grid,
	.init = duato_init,
	.next = duato_next,
};
