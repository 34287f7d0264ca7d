// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "route/reach.h"

int wf_reach_init(struct wf_reach *reach, const struct wf_routing *routing,
		  struct wf_error *err)
{
	size_t slots = (size_t)wf_nr_nodes(routing->topo) * routing->nr_states;

	*reach = (struct wf_reach){
		.routing = routing,
		.visits = calloc(slots, sizeof(*reach->visits)),
		.index = calloc(slots, sizeof(*reach->index)),
	};
	if (reach->visits && reach->index)
		return 0;
	wf_reach_uninit(reach);
	return wf_no_memory(err);
}

void wf_reach_uninit(struct wf_reach *reach)
{
	free(reach->visits);
	free(reach->hops);
	free(reach->index);
	*reach = (struct wf_reach){};
}

/* An index counts only if its visit points back, so it needs no clearing. */
static void discover(struct wf_reach *reach, uint32_t node, unsigned int state,
		     uint32_t src)
{
	uint32_t *index = wf_reach_index(reach, node, state);
	const struct wf_visit *seen = &reach->visits[*index];

	if (*index < reach->nr_visits && seen->node == node &&
	    seen->state == state)
		return;
	*index = reach->nr_visits++;
	reach->visits[*index] = (struct wf_visit){
		.node = node,
		.src = src,
		.state = state,
	};
}

static int make_room(struct wf_reach *reach, struct wf_error *err)
{
	uint32_t room = 2 * (reach->nr_hops + WF_MAX_HOPS);
	struct wf_hop *hops;

	if (reach->nr_hops + WF_MAX_HOPS <= reach->hops_room)
		return 0;
	hops = reallocarray(reach->hops, room, sizeof(*hops));
	if (!hops)
		return wf_no_memory(err);
	reach->hops = hops;
	reach->hops_room = room;
	return 0;
}

int wf_reach_explore(struct wf_reach *reach, uint32_t dst, struct wf_error *err)
{
	const struct wf_topo *topo = reach->routing->topo;
	uint32_t host, v;
	unsigned int i;

	reach->nr_visits = 0;
	reach->nr_hops = 0;
	for (host = 0; host < topo->nr_hosts; host++)
		if (wf_node_is_live(topo, host))
			discover(reach, host, 0, host);

	for (v = 0; v < reach->nr_visits; v++) {
		struct wf_visit *visit = &reach->visits[v];
		struct wf_hop *hops;

		if (make_room(reach, err))
			return -ENOMEM;
		hops = reach->hops + reach->nr_hops;
		visit->first_hop = reach->nr_hops;
		visit->nr_hops = wf_route_lookup(reach->routing, visit->node,
						 dst, visit->state, hops);
		reach->nr_hops += visit->nr_hops;

		for (i = 0; i < visit->nr_hops; i++) {
			uint32_t id =
				wf_port_id(topo, visit->node, hops[i].port);

			if (wf_port_is_live(topo, id) &&
			    !wf_is_host(topo, wf_peer_node(topo, id)))
				discover(reach, wf_peer_node(topo, id),
					 hops[i].state, visit->src);
		}
	}
	return 0;
}
