// SPDX-License-Identifier: MIT
/*
 * Routing on trees: climb until the destination lies below, then descend. No
 * route turns up again, so one VC does. The four algorithms differ only in
 * which way up they take.
 */
#include "base/util.h"
#include "route/algorithms.h"
#include "route/tiers.h"

static int tree_init(struct wf_routing *routing, struct wf_error *err)
{
	const struct wf_topo *topo = routing->topo;
	struct wf_tiers *tiers;
	int ret;

	routing->nr_states = 1;
	routing->plain_sources = true;
	routing->adaptive = wf_topo_has_rails(topo);
	if (routing->algorithm != &wf_tree_dmodk) {
		routing->adaptive |= topo->nr_switches > 1;
		routing->routes_per_home = 1;
	}
	ret = wf_tiers_new(&tiers, routing, err);
	routing->priv = tiers;
	return ret;
}

static void tree_uninit(struct wf_routing *routing)
{
	wf_tiers_del(routing->priv);
}

const struct wf_tiers *wf_routing_tiers(const struct wf_routing *routing)
{
	return routing->algorithm->init == tree_init ? routing->priv : NULL;
}

static unsigned int dmodk_next(const struct wf_routing *routing, uint32_t node,
			       uint32_t dst, unsigned int state,
			       struct wf_hop *hops)
{
	return wf_tiers_way(routing->priv, node, dst,
			    wf_tiers_key(routing->priv, dst), hops);
}

static unsigned int any_next(const struct wf_routing *routing, uint32_t node,
			     uint32_t dst, unsigned int state,
			     struct wf_hop *hops)
{
	return wf_tiers_ways(routing->priv, node, dst, hops);
}

/*
 * The fewest multicast packets that are yet to cross the cables of any path
 * that starts with @port_id. All paths share the destination's own cable.
 */
static uint32_t look_ahead(const struct wf_routing *routing,
			   const struct wf_choice *choice, uint32_t port_id,
			   unsigned int depth)
{
	const struct wf_topo *topo = routing->topo;
	uint32_t node = wf_peer_node(topo, port_id), least = WF_NONE;
	struct wf_hop hops[WF_MAX_HOPS];
	unsigned int count, i;

	if (wf_is_host(topo, node) || !depth)
		return 0;
	count = wf_tiers_ways(routing->priv, node, choice->dst, hops);
	for (i = 0; i < count && least; i++)
		least = min(least,
			    look_ahead(routing, choice,
				       wf_port_id(topo, node, hops[i].port),
				       depth - 1));
	return choice->multicast_packets[port_id] + (count ? least : 0);
}

static unsigned int select_least(const struct wf_routing *routing,
				 struct wf_choice *choice)
{
	bool looks = routing->algorithm == &wf_tree_lookahead &&
		     choice->multicast_packets;
	struct wf_contest contest = WF_NO_CONTEST;
	unsigned int i;

	for (i = 0; i < choice->nr_hops; i++) {
		uint32_t id = wf_port_id(routing->topo, choice->node,
					 choice->hops[i].port);
		uint64_t flits = choice->backlog_flits(
			choice, id, routing->states[0].vc_mask);

		if (looks && flits <= contest.least)
			flits += look_ahead(routing, choice, id,
					    2 * WF_MAX_DIMS) *
				 routing->params->packet_flits;
		wf_contend(&contest, choice, i, flits);
	}
	return contest.best;
}

#define TREE_ALGORITHM(its_name, its_next, its_select)             \
	{                                                          \
		.name = (its_name), .supports = wf_topo_has_tiers, \
		.avoids_faults = true, .init = tree_init,          \
		.uninit = tree_uninit, .next = (its_next),         \
		.select = (its_select),                            \
	}

const struct wf_algorithm wf_tree_dmodk =
	TREE_ALGORITHM("dmodk", dmodk_next, NULL);
const struct wf_algorithm wf_tree_random =
	TREE_ALGORITHM("random", any_next, wf_select_random);
const struct wf_algorithm wf_tree_adaptive =
	TREE_ALGORITHM("adaptive", any_next, select_least);
const struct wf_algorithm wf_tree_lookahead =
	TREE_ALGORITHM("lookahead", any_next, select_least);
