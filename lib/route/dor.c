// SPDX-License-Identifier: MIT
/*
 * Dimension-order routing: correct dimension 0 first, the shorter way round.
 *
 * A ring's channels would wait on each other in a circle, so a packet changes
 * to the second VC class when it takes the wrap-around cable (the dateline),
 * and back on entering the next dimension. Its state is 0, or says in which
 * dimension it crossed. A ring of three needs no dateline, since no route
 * takes two of its cables.
 */
#include <stdlib.h>

#include "base/util.h"
#include "route/algorithms.h"
#include "topo/grid.h"

#define MIN_DATELINE_SIZE 4

/* Coordinates are packed into bit fields, which spares a division per hop. */
struct field {
	uint32_t mask;
	uint32_t later_mask; /* the fields of the dimensions after this one */
	uint8_t shift;
	uint8_t crossed_state;
};

struct dor {
	struct wf_grid grid;
	struct field fields[WF_MAX_DIMS];
	uint8_t dim_of_bit[32];
	uint32_t low_bits; /* the least significant bit of each field */
	uint32_t coords[];
};

static void lay_out_fields(struct dor *dor, struct wf_routing *routing)
{
	unsigned int d, bit = 0;

	routing->nr_states = 1;
	for (d = 0; d < dor->grid.nr_dims; d++) {
		const struct wf_grid_dim *dim = &dor->grid.dims[d];
		struct field *field = &dor->fields[d];

		field->shift = bit;
		dor->low_bits |= BIT(bit);
		while (field->mask < dim->size - 1) {
			field->mask = field->mask << 1 | 1;
			dor->dim_of_bit[bit++] = d;
		}
		field->later_mask = ~(BIT(bit) - 1);
		if (dim->wraps && dim->size >= MIN_DATELINE_SIZE) {
			field->crossed_state = routing->nr_states++;
			routing->states[field->crossed_state].vc_class = 1;
		}
	}
}

static int dor_init(struct wf_routing *routing, struct wf_error *err)
{
	const struct wf_topo *topo = routing->topo;
	struct dor *dor;
	unsigned int d;
	uint32_t host;

	dor = calloc(1, sizeof(*dor) + topo->nr_hosts * sizeof(dor->coords[0]));
	if (!dor)
		return wf_no_memory(err);
	routing->priv = dor;
	dor->grid = wf_grid_of(topo);
	routing->adaptive = dor->grid.nr_host_ports > 1;
	routing->plain_sources = true;
	lay_out_fields(dor, routing);
	for (host = 0; host < topo->nr_hosts; host++)
		for (d = 0; d < dor->grid.nr_dims; d++)
			dor->coords[host] |=
				wf_grid_coord(&dor->grid.dims[d], host)
				<< dor->fields[d].shift;
	return 0;
}

/*
 * Half way round, the parity of the coordinates decides, so that neighbours
 * on a ring go opposite ways and each pair still has a single path.
 */
static bool tie_goes_plus(const struct wf_routing *routing,
			  const struct field *field, uint32_t here,
			  uint32_t there)
{
	const struct dor *dor = routing->priv;

	return routing->params->tie == WF_TIE_POSITIVE ||
	       !__builtin_parity((here ^ (there & field->later_mask)) &
				 dor->low_bits);
}

static struct wf_hop step(const struct wf_routing *routing, uint32_t here,
			  uint32_t there, unsigned int state)
{
	const struct dor *dor = routing->priv;
	unsigned int d = dor->dim_of_bit[__builtin_ctz(here ^ there)];
	const struct wf_grid_dim *dim = &dor->grid.dims[d];
	const struct field *field = &dor->fields[d];
	uint32_t from = here >> field->shift & field->mask;
	uint32_t to = there >> field->shift & field->mask;
	bool plus = to > from, crossed = false;

	if (dim->wraps) {
		uint32_t ahead = plus ? to - from : to + dim->size - from;

		plus = 2 * ahead == dim->size ?
			       tie_goes_plus(routing, field, here, there) :
			       2 * ahead < dim->size;
		crossed = state == field->crossed_state ||
			  from == (plus ? dim->size - 1 : 0);
	}
	return (struct wf_hop){ plus ? dim->plus_port : dim->minus_port,
				crossed ? field->crossed_state : 0 };
}

static unsigned int dor_next(const struct wf_routing *routing, uint32_t node,
			     uint32_t dst, unsigned int state,
			     struct wf_hop *hops)
{
	const struct dor *dor = routing->priv;
	uint32_t nr_hosts = routing->topo->nr_hosts;
	bool at_host = node < nr_hosts;
	uint32_t here = dor->coords[at_host ? node : node - nr_hosts];
	uint32_t there = dor->coords[dst];

	if (at_host) {
		/* With a channel per direction, take that of the first step. */
		bool choose = dor->grid.nr_host_ports > 1 && here != there;

		return wf_hops_range(
			hops, choose ? step(routing, here, there, 0).port : 0,
			1, 0);
	}
	if (here == there)
		return wf_hops_range(hops, dor->grid.nr_directions,
				     dor->grid.nr_host_ports, 0);
	hops[0] = step(routing, here, there, state);
	return 1;
}

const struct wf_algorithm wf_dor = {
	.name = "dor",
	.supports = wf_topo_is_grid,
	.init = dor_init,
	.next = dor_next,
};
