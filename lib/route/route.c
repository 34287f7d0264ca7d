// SPDX-License-Identifier: MIT
/* The table of algorithms, and what is common to them all. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "route/algorithms.h"
#include "route/table.h"

static const struct wf_algorithm *const algorithms[] = {
	&wf_dor,
	&wf_tree_random,
};

static const struct wf_algorithm *find_algorithm(const char *name,
						 const struct wf_topo *topo,
						 struct wf_error *err)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(algorithms); i++)
		if (!strcasecmp(name, algorithms[i]->name) &&
		    algorithms[i]->supports(topo))
			return algorithms[i];

	wf_error_set(err, "no routing '%s' for a %s; use one of:", name,
		     topo->kind->name);
	for (i = 0; i < ARRAY_SIZE(algorithms); i++)
		if (algorithms[i]->supports(topo))
			wf_error_append(err, " %s", algorithms[i]->name);
	return NULL;
}

/* Classes share the VCs out evenly, and the lower ones get any left over. */
static void assign_vcs(struct wf_routing *routing)
{
	unsigned int vcs = routing->params->vcs, i;

	for (i = 0; i < routing->nr_states; i++)
		routing->nr_classes = max(routing->nr_classes,
					  routing->states[i].vc_class + 1U);
	for (i = 0; i < routing->nr_states; i++) {
		struct wf_state *state = &routing->states[i];
		unsigned int classes = min(routing->nr_classes, vcs);
		unsigned int class = min(state->vc_class + 0U, classes - 1);
		unsigned int first = DIV_ROUND_UP(class * vcs, classes);
		unsigned int end = DIV_ROUND_UP((class + 1) * vcs, classes);

		state->vc_mask = (1ULL << end) - (1ULL << first);
	}
}

int wf_routing_new(struct wf_routing **routing, const char *name,
		   const struct wf_topo *topo, const struct wf_params *params,
		   struct wf_error *err)
{
	const struct wf_algorithm *algorithm;
	struct wf_routing *r;
	int ret;

	algorithm = find_algorithm(name				       ?:
					   topo->kind->default_routing ?:
					   "shortest",
				   topo, err);
	if (!algorithm)
		return -EINVAL;
	r = calloc(1, sizeof(*r));
	if (!r)
		return wf_no_memory(err);
	r->topo = topo;
	r->params = params;
	r->algorithm = algorithm;
	ret = algorithm->init(r, err);
	if (ret) {
		wf_routing_del(r);
		return ret;
	}
	assign_vcs(r);
	*routing = r;
	return 0;
}

void wf_routing_del(struct wf_routing *routing)
{
	if (!routing)
		return;
	if (routing->algorithm->uninit)
		routing->algorithm->uninit(routing);
	wf_table_del(routing->table);
	free(routing);
}

unsigned int wf_route_lookup(const struct wf_routing *routing, uint32_t node,
			     uint32_t dst, unsigned int state,
			     struct wf_hop *hops)
{
	if (routing->table)
		return wf_table_get(routing->table, node, dst, state, hops);
	return routing->algorithm->next(routing, node, dst, state, hops);
}

struct wf_walk wf_walk_start(const struct wf_routing *routing, uint32_t src,
			     uint32_t dst)
{
	return (struct wf_walk){
		.routing = routing,
		.node = src,
		.dst = dst,
		.port_id = WF_NONE,
	};
}

int wf_walk_step(struct wf_walk *walk)
{
	const struct wf_routing *routing = walk->routing;
	const struct wf_topo *topo = routing->topo;
	struct wf_hop hops[WF_MAX_HOPS];
	unsigned int nr_hops, i;

	if (walk->nr_steps && wf_is_host(topo, walk->node))
		return walk->node == walk->dst ? 0 : -EHOSTUNREACH;
	if (walk->nr_steps > (uint64_t)topo->nr_switches * routing->nr_states)
		return -ELOOP;

	nr_hops = wf_route_lookup(routing, walk->node, walk->dst, walk->state,
				  hops);
	for (i = 0; i < nr_hops; i++) {
		uint32_t id = wf_port_id(topo, walk->node, hops[i].port);

		if (hops[i].port == WF_PORT_TURN || !wf_port_is_live(topo, id))
			continue;
		walk->port_id = id;
		walk->node = wf_peer_node(topo, id);
		walk->state = hops[i].state;
		walk->nr_steps++;
		return 1;
	}
	return -EHOSTUNREACH;
}
