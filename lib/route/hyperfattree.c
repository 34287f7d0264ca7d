// SPDX-License-Identifier: MIT
/*
 * Routing on the HyperFatTree. A minimal route climbs to the top switch that
 * has the cable to the destination's group, crosses, and descends, so one VC
 * does. Valiant's route goes to a third group first. There it descends only as
 * far as it must, and takes the second VC class from its first hop up or out.
 */
#include "route/algorithms.h"
#include "topo/groups.h"

enum {
	DIRECT,
	DETOUR,
	TURNED, /* in the third group, and still going down */
	ONWARD,
	NR_STATES
};

static bool supports(const struct wf_topo *topo)
{
	return topo->kind == &wf_hyperfattree;
}

static int minimal_init(struct wf_routing *routing, struct wf_error *err)
{
	routing->nr_states = 1;
	routing->adaptive = true;
	routing->routes_per_home = 1;
	return 0;
}

static int valiant_init(struct wf_routing *routing, struct wf_error *err)
{
	minimal_init(routing, err);
	routing->nr_states = NR_STATES;
	routing->states[DETOUR].detour = true;
	routing->states[ONWARD].vc_class = 1;
	return 0;
}

/* From switch @i of @tier, towards the group's global cable @x. */
static unsigned int leave_group(uint32_t k, enum wf_tier tier, uint32_t i,
				uint32_t x, unsigned int state,
				struct wf_hop *hops)
{
	unsigned int rising = state == TURNED ? ONWARD : state, u;
	uint32_t top = x / k, half = top / k;

	if (tier == WF_TOP && i == top)
		return wf_hops_range(hops, k + x % k, 1, rising);
	if (tier == WF_MIDDLE && i % 2 == half)
		return wf_hops_range(hops, k + top % k, 1, rising);
	if (tier != WF_LEAF)
		return wf_hops_range(hops, 0, k, state);
	for (u = 0; u < k / 2; u++)
		hops[u] = (struct wf_hop){ k + 2 * u + half, rising };
	return k / 2;
}

/* From switch @i of @tier, towards host @h of the same group. */
static unsigned int within_group(uint32_t k, enum wf_tier tier, uint32_t i,
				 uint32_t h, unsigned int state,
				 struct wf_hop *hops)
{
	uint32_t leaf = h / k, pod = leaf / k;

	if (tier == WF_TOP)
		return wf_hops_range(hops, pod * (k / 2), k / 2, state);
	if (tier == WF_MIDDLE && i / k == pod)
		return wf_hops_range(hops, leaf % k, 1, state);
	if (tier == WF_LEAF && i == leaf)
		return wf_hops_range(hops, h % k, 1, state);
	return wf_hops_range(hops, k, k, state == TURNED ? ONWARD : state);
}

static unsigned int hyperfattree_next(const struct wf_routing *routing,
				      uint32_t node, uint32_t dst,
				      unsigned int state, struct wf_hop *hops)
{
	const struct wf_topo *topo = routing->topo;
	uint32_t radix = topo->shape.n[0], size = topo->host_period;
	uint32_t to = dst / size, sw = node - topo->nr_hosts, row, group;

	if (wf_is_host(topo, node)) {
		hops[0] = (struct wf_hop){ 0, DIRECT };
		hops[1] = (struct wf_hop){ 0, DETOUR };
		return routing->has_detours && node / size != to ? 2 : 1;
	}
	row = sw / radix;
	group = row / WF_NR_TIERS;
	if (group != to)
		return leave_group(radix / 2, row % WF_NR_TIERS, sw % radix,
				   wf_global_cable(size + 1, group, to), state,
				   hops);
	if (state == DETOUR)
		return wf_hops_range(hops, WF_PORT_TURN, 1, TURNED);
	return within_group(radix / 2, row % WF_NR_TIERS, sw % radix,
			    dst % size, state, hops);
}

const struct wf_algorithm wf_hyperfattree_minimal = {
	.name = "minimal",
	.supports = supports,
	.init = minimal_init,
	.next = hyperfattree_next,
	.select = wf_select_random,
};

const struct wf_algorithm wf_hyperfattree_valiant = {
	.name = "valiant",
	.supports = supports,
	.init = valiant_init,
	.next = hyperfattree_next,
	.select = wf_select_valiant,
};
