// SPDX-License-Identifier: MIT
/*
 * Routing on the dragonfly. A minimal route is a local, a global and a local
 * hop; Valiant's has a global and a local hop more, by way of a third group.
 *
 * The local hops of a route take rising VC classes, and the one that ends it
 * always takes the last. The global hop into the destination's group is safe in
 * either of the last two classes. Destinations take them in turn, so that the
 * long cables have the use of more than one class's buffers.
 */
#include <stdlib.h>

#include "base/util.h"
#include "route/algorithms.h"
#include "topo/groups.h"

/* The states before this one are the VC classes. */
enum {
	TURNED = 1,
	DETOUR = 3
};

static bool supports(const struct wf_topo *topo)
{
	return topo->kind == &wf_dragonfly;
}

static int minimal_init(struct wf_routing *routing, struct wf_error *err)
{
	struct wf_dragonfly_shape *d = malloc(sizeof(*d));

	if (!d)
		return wf_no_memory(err);
	*d = wf_dragonfly_of(routing->topo);
	routing->priv = d;
	routing->adaptive = d->globals >= d->nr_groups;
	routing->routes_per_home = 1;
	routing->nr_states = 2;
	routing->states[1].vc_class = 1;
	return 0;
}

static int valiant_init(struct wf_routing *routing, struct wf_error *err)
{
	int ret = minimal_init(routing, err);

	routing->adaptive = true;
	routing->nr_states = DETOUR + 1;
	routing->states[2].vc_class = 2;
	routing->states[DETOUR].detour = true;
	return ret;
}

/* The switch's own cables to that group, or else the switches that have one. */
static unsigned int leave_group(const struct wf_dragonfly_shape *d,
				uint32_t here, uint32_t first_cable,
				unsigned int local_state,
				unsigned int global_state, struct wf_hop *hops)
{
	uint32_t step = d->nr_groups - 1, previous = WF_NONE, x;
	unsigned int count = 0;

	for (x = first_cable; x < d->globals; x += step)
		if (wf_dragonfly_gateway(d, x) == here)
			hops[count++] =
				(struct wf_hop){ wf_dragonfly_global_port(d, x),
						 global_state };
	if (count)
		return count;
	for (x = first_cable; x < d->globals; x += step) {
		uint32_t gateway = wf_dragonfly_gateway(d, x);

		if (gateway != previous)
			hops[count++] = (struct wf_hop){
				wf_dragonfly_local_port(d, here, gateway),
				local_state
			};
		previous = gateway;
	}
	return count;
}

static unsigned int dragonfly_next(const struct wf_routing *routing,
				   uint32_t node, uint32_t dst,
				   unsigned int state, struct wf_hop *hops)
{
	const struct wf_topo *topo = routing->topo;
	const struct wf_dragonfly_shape *d = routing->priv;
	uint32_t sw = node - topo->nr_hosts, target = dst / d->hosts_per_switch;
	uint32_t group = sw / d->switches, to = target / d->switches;
	unsigned int last = routing->nr_classes - 1;

	if (wf_is_host(topo, node)) {
		hops[0] = (struct wf_hop){ 0, 0 };
		hops[1] = (struct wf_hop){ 0, DETOUR };
		return routing->has_detours && d->nr_groups > 2 &&
				       node / topo->host_period != to ?
			       2 :
			       1;
	}
	if (group != to)
		return leave_group(d, sw % d->switches,
				   wf_global_cable(d->nr_groups, group, to),
				   state,
				   state == DETOUR ? DETOUR : last - target % 2,
				   hops);
	if (state == DETOUR)
		return wf_hops_range(hops, WF_PORT_TURN, 1, TURNED);
	if (sw == target)
		return wf_hops_range(hops, dst % d->hosts_per_switch, 1, state);
	return wf_hops_range(hops,
			     wf_dragonfly_local_port(d, sw % d->switches,
						     target % d->switches),
			     1, last);
}

/* The flits ahead of a packet on its best way out of the group to @address. */
static uint32_t exit_backlog(const struct wf_routing *routing,
			     const struct wf_choice *choice, uint32_t address)
{
	const struct wf_dragonfly_shape *d = routing->priv;
	const struct wf_topo *topo = routing->topo;
	uint32_t sw = choice->node / d->hosts_per_switch,
		 here = sw % d->switches;
	uint32_t x = wf_global_cable(d->nr_groups, sw / d->switches,
				     address / topo->host_period);
	uint32_t all_vcs = (1ULL << routing->params->vcs) - 1, least = WF_NONE;

	for (; x < d->globals; x += d->nr_groups - 1) {
		uint32_t gateway = wf_dragonfly_gateway(d, x);
		uint32_t id = wf_switch_port(topo, sw - here + gateway,
					     wf_dragonfly_global_port(d, x));
		uint32_t flits = choice->backlog_flits(choice, id, all_vcs);

		if (gateway != here) {
			id = wf_switch_port(topo, sw,
					    wf_dragonfly_local_port(d, here,
								    gateway));
			flits += choice->backlog_flits(
				choice, id, routing->states[0].vc_mask);
		}
		least = min(least, flits);
	}
	return least;
}

/*
 * UGAL. The source knows the backlog on its own group's global cables, since
 * its switch's ports alone show a full one too late. A backlog cannot outgrow
 * the buffers, so the detour's greater length counts as a margin: as a factor of
 * two it would rule out all detours once they were half full.
 */
static unsigned int select_ugal(const struct wf_routing *routing,
				struct wf_choice *choice)
{
	uint32_t margin_flits = routing->params->buffer_flits / 4;
	unsigned int pick = wf_select_valiant(routing, choice);

	if (!pick || !wf_is_host(routing->topo, choice->node))
		return pick;
	if (exit_backlog(routing, choice, choice->dst) <=
	    exit_backlog(routing, choice, choice->via) + margin_flits)
		return 0;
	return pick;
}

const struct wf_algorithm wf_dragonfly_minimal = {
	.name = "minimal",
	.supports = supports,
	.init = minimal_init,
	.next = dragonfly_next,
	.select = wf_select_random,
};

const struct wf_algorithm wf_dragonfly_valiant = {
	.name = "valiant",
	.supports = supports,
	.init = valiant_init,
	.next = dragonfly_next,
	.select = wf_select_valiant,
};

const struct wf_algorithm wf_dragonfly_ugal = {
	.name = "ugal",
	.supports = supports,
	.init = valiant_init,
	.next = dragonfly_next,
	.select = select_ugal,
};
