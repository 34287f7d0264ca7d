/* SPDX-License-Identifier: MIT */
#ifndef WF_GRID_H
#define WF_GRID_H

#include "topo/topo.h"

extern const struct wf_topo_kind wf_torus;
extern const struct wf_topo_kind wf_mesh;
extern const struct wf_topo_kind wf_hypercube;

/*
 * Host h hangs on switch h, and dimension 0 is the least significant digit of
 * both numbers. A switch's first ports are its directions: two per dimension,
 * but one where the size is 2 (both ways lead to the same neighbour, over one
 * cable) and none where it is 1. Its host's cables follow.
 */
struct wf_grid_dim {
	uint32_t size;
	uint32_t stride;
	uint16_t plus_port;
	uint16_t minus_port;
	bool wraps;
};

struct wf_grid {
	unsigned int nr_dims;
	uint32_t nr_directions;
	uint32_t nr_host_ports;
	struct wf_grid_dim dims[WF_MAX_DIMS];
};

bool wf_topo_is_grid(const struct wf_topo *topo);
struct wf_grid wf_grid_of(const struct wf_topo *topo);

static inline uint32_t wf_grid_coord(const struct wf_grid_dim *dim,
				     uint32_t number)
{
	return number / dim->stride % dim->size;
}

#endif
