/* SPDX-License-Identifier: MIT */
#ifndef WF_REACH_H
#define WF_REACH_H

#include "route/route.h"

/* An entry that packets for one destination can come to. */
struct wf_visit {
	uint32_t node;
	uint32_t src; /* a host whose packets do */
	uint32_t first_hop; /* in wf_reach.hops */
	uint16_t nr_hops;
	uint16_t state;
};

/* The part of a routing that serves one destination. */
struct wf_reach {
	const struct wf_routing *routing;
	struct wf_visit *visits; /* the live hosts first */
	uint32_t nr_visits;
	struct wf_hop *hops;
	uint32_t nr_hops;
	uint32_t hops_room;
	uint32_t *index; /* [node * nr_states + state]; may be stale */
};

int wf_reach_init(struct wf_reach *reach, const struct wf_routing *routing,
		  struct wf_error *err);
void wf_reach_uninit(struct wf_reach *reach);

/* Follows every live hop from every live host towards @dst. */
int wf_reach_explore(struct wf_reach *reach, uint32_t dst,
		     struct wf_error *err);

/* The place in visits[] of a switch's entry, if it was reached. */
static inline uint32_t *wf_reach_index(const struct wf_reach *reach,
				       uint32_t node, unsigned int state)
{
	return &reach->index[(size_t)node * reach->routing->nr_states + state];
}

#endif
