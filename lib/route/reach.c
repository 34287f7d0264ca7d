// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "route/reach.h"
#include "route/table.h"

static size_t nr_stamps(const struct wf_routing *routing)
{
	return (size_t)routing->topo->nr_switches * routing->nr_states;
}

static uint32_t *stamp_of(const struct wf_reach *reach, uint32_t node,
			  unsigned int state)
{
	const struct wf_routing *routing = reach->routing;
	size_t sw = node - routing->topo->nr_hosts;

	return &reach->stamps[sw * routing->nr_states + state];
}

static inline uint32_t discover(struct wf_reach *reach, uint32_t node,
				unsigned int state, uint32_t src)
{
	uint32_t *stamp = stamp_of(reach, node, state);

	if (*stamp < reach->epoch) {
		*stamp = reach->epoch + reach->nr_visits;
		reach->visits[reach->nr_visits++] = (struct wf_visit){
			.node = node,
			.src = src,
			.state = state,
		};
	}
	return *stamp - reach->epoch;
}

/* Moving the epoch on forgets every visit but the roots, without clearing. */
static void restart(struct wf_reach *reach, uint32_t dst)
{
	uint32_t v;

	reach->epoch += reach->nr_visits;
	if (reach->epoch > INT32_MAX) {
		memset(reach->stamps, 0,
		       nr_stamps(reach->routing) * sizeof(*reach->stamps));
		reach->epoch = 1;
	}
	for (v = reach->nr_sources; v < reach->nr_roots; v++)
		*stamp_of(reach, reach->visits[v].node,
			  reach->visits[v].state) = reach->epoch + v;
	reach->nr_visits = reach->nr_roots;
	reach->nr_hops = 0;
	reach->dst = dst;
}

static bool make_room(struct wf_reach *reach)
{
	uint32_t room = 2 * (reach->nr_hops + WF_MAX_HOPS), *targets;
	struct wf_hop *hops;

	hops = reallocarray(reach->hops, room, sizeof(*hops));
	if (!hops)
		return false;
	reach->hops = hops;
	targets = reallocarray(reach->targets, room, sizeof(*targets));
	if (!targets)
		return false;
	reach->targets = targets;
	reach->hops_room = room;
	return true;
}

/* Looks up the visits from @v on: those before *@end, which may grow. */
static int follow(struct wf_reach *reach, uint32_t v, const uint32_t *end,
		  struct wf_error *err)
{
	const struct wf_routing *routing = reach->routing;
	const uint32_t *first_port = routing->topo->first_port;
	uint32_t nr_hosts = routing->topo->nr_hosts, dst = reach->dst;

	for (; v < *end; v++) {
		struct wf_visit *visit = &reach->visits[v];
		const uint32_t *far = reach->far_node + first_port[visit->node];
		uint32_t i = reach->nr_hops, stop;

		if (unlikely(i + WF_MAX_HOPS > reach->hops_room) &&
		    !make_room(reach))
			return wf_no_memory(err);
		visit->first_hop = i;
		visit->nr_hops = wf_route_lookup(routing, visit->node, dst,
						 visit->state, reach->hops + i);
		stop = i + visit->nr_hops;
		reach->nr_hops = stop;

		for (; i < stop; i++) {
			struct wf_hop hop = reach->hops[i];
			uint32_t target;

			if (unlikely(hop.port == WF_PORT_TURN))
				target = WF_TO_TURN;
			else if (far[hop.port] == WF_NONE)
				target = WF_TO_DEAD_PORT;
			else if (far[hop.port] >= nr_hosts)
				target = discover(reach, far[hop.port],
						  hop.state, visit->src);
			else if (far[hop.port] == dst)
				target = WF_TO_DESTINATION;
			else
				target = WF_TO_OTHER_HOST;
			reach->targets[i] = target;
		}
	}
	return 0;
}

int wf_reach_explore(struct wf_reach *reach, uint32_t dst, struct wf_error *err)
{
	restart(reach, dst);
	return follow(reach, 0, &reach->nr_visits, err);
}

bool wf_reach_is_news(const struct wf_reach *reach, uint32_t dst)
{
	const struct wf_routing *routing = reach->routing;
	const struct wf_seat *seat = &reach->homes.seats[dst];

	if (seat->home == WF_NONE)
		return false;
	return routing->table || !routing->routes_per_home ||
	       seat->place < routing->routes_per_home;
}

static void find_sources(struct wf_reach *reach)
{
	const struct wf_table *table = reach->routing->table;
	uint32_t host;

	for (host = 0; host < reach->routing->topo->nr_hosts; host++) {
		const struct wf_seat *seat = &reach->homes.seats[host];

		if (seat->home == WF_NONE)
			continue;
		if (seat->place &&
		    (!table ||
		     wf_table_nodes_agree(table, host,
					  reach->homes.list[seat->home].host)))
			continue;
		reach->visits[reach->nr_sources++] =
			(struct wf_visit){ .node = host, .src = host };
	}
	reach->nr_roots = reach->nr_sources;
}

static int find_detour_starts(struct wf_reach *reach, uint32_t dst,
			      struct wf_error *err)
{
	uint32_t v;
	int ret;

	restart(reach, dst);
	ret = follow(reach, 0, &reach->nr_sources, err);
	for (v = reach->nr_roots; v < reach->nr_visits; v++)
		if (reach->routing->states[reach->visits[v].state].detour)
			reach->visits[reach->nr_roots++] = reach->visits[v];
	return ret;
}

/* @ends is like stamps[], and gets a source for each place where one turns. */
static int find_detour_ends(struct wf_reach *reach, uint32_t via,
			    uint32_t *ends, struct wf_error *err)
{
	uint32_t v, i;
	int ret;

	restart(reach, via);
	ret = follow(reach, reach->nr_sources, &reach->nr_visits, err);
	for (v = reach->nr_sources; v < reach->nr_visits && !ret; v++) {
		const struct wf_visit *visit = &reach->visits[v];
		const struct wf_hop *hops = reach->hops + visit->first_hop;

		for (i = 0; i < visit->nr_hops; i++)
			if (hops[i].port == WF_PORT_TURN &&
			    !reach->routing->states[hops[i].state].detour)
				ends[stamp_of(reach, visit->node, hops[i].state) -
				     reach->stamps] = visit->src + 1;
	}
	return ret;
}

static int find_detours(struct wf_reach *reach, struct wf_error *err)
{
	const struct wf_routing *routing = reach->routing;
	uint32_t *ends = calloc(nr_stamps(routing), sizeof(*ends));
	uint32_t nr_hosts = routing->topo->nr_hosts, host;
	size_t i;
	int ret = 0;

	if (!ends)
		return wf_no_memory(err);
	for (host = 0; host < nr_hosts && !ret; host++)
		if (wf_reach_is_news(reach, host))
			ret = find_detour_starts(reach, host, err);
	for (host = 0; host < nr_hosts && !ret; host++)
		if (wf_reach_is_news(reach, host))
			ret = find_detour_ends(reach, host, ends, err);

	reach->first_turn = reach->nr_roots;
	for (i = 0; i < nr_stamps(routing); i++)
		if (ends[i])
			reach->visits[reach->nr_roots++] = (struct wf_visit){
				.node = nr_hosts + i / routing->nr_states,
				.src = ends[i] - 1,
				.state = i % routing->nr_states,
			};
	free(ends);
	return ret;
}

int wf_reach_init(struct wf_reach *reach, const struct wf_routing *routing,
		  struct wf_error *err)
{
	const struct wf_topo *topo = routing->topo;
	uint32_t id;

	*reach = (struct wf_reach){
		.routing = routing,
		.visits = calloc(topo->nr_hosts + nr_stamps(routing),
				 sizeof(*reach->visits)),
		.far_node = calloc(topo->nr_ports + 1, sizeof(uint32_t)),
		.stamps = calloc(nr_stamps(routing), sizeof(uint32_t)),
		.epoch = 1,
	};
	if (!reach->visits || !reach->far_node || !reach->stamps ||
	    wf_homes_init(&reach->homes, topo, err))
		goto fail;
	for (id = 0; id < topo->nr_ports; id++)
		reach->far_node[id] = wf_port_is_live(topo, id) ?
					      wf_peer_node(topo, id) :
					      WF_NONE;
	find_sources(reach);
	reach->first_turn = reach->nr_roots;
	if (routing->has_detours && find_detours(reach, err))
		goto fail;
	return 0;
fail:
	wf_reach_uninit(reach);
	return wf_no_memory(err);
}

void wf_reach_uninit(struct wf_reach *reach)
{
	wf_homes_uninit(&reach->homes);
	free(reach->visits);
	free(reach->hops);
	free(reach->targets);
	free(reach->far_node);
	free(reach->stamps);
	*reach = (struct wf_reach){};
}
