// SPDX-License-Identifier: MIT
/*
 * Routing on k-ary n-trees: climb by any port until the destination lies
 * below, then take the one way down. No route turns up again, so one VC does.
 */
#include "route/algorithms.h"
#include "topo/tree.h"

static bool tree_supports(const struct wf_topo *topo)
{
	return topo->kind == &wf_tree;
}

static int tree_init(struct wf_routing *routing, struct wf_error *err)
{
	routing->nr_states = 1;
	routing->adaptive = routing->topo->shape.n[1] > 1;
	return 0;
}

static unsigned int tree_next(const struct wf_routing *routing, uint32_t node,
			      uint32_t dst, unsigned int state,
			      struct wf_hop *hops)
{
	const struct wf_topo *topo = routing->topo;
	uint32_t k = topo->shape.n[0], width = topo->nr_hosts / k;
	uint32_t w = node - topo->nr_hosts, weight = 1;

	if (wf_is_host(topo, node))
		return wf_hops_range(hops, 0, 1, 0);
	for (; w >= width; w -= width)
		weight *= k;
	if (w / weight == dst / weight / k)
		return wf_hops_range(hops, dst / weight % k, 1, 0);
	return wf_hops_range(hops, k, k, 0);
}

static unsigned int select_random(const struct wf_routing *routing,
				  struct wf_choice *choice)
{
	return wf_random_below(choice->rng, choice->nr_hops);
}

const struct wf_algorithm wf_tree_random = {
	.name = "random",
	.supports = tree_supports,
	.init = tree_init,
	.next = tree_next,
	.select = select_random,
};
