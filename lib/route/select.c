// SPDX-License-Identifier: MIT
/* Ways of choosing among hops that several algorithms have in common. */
#include "base/util.h"
#include "route/algorithms.h"

unsigned int wf_select_random(const struct wf_routing *routing,
			      struct wf_choice *choice)
{
	return wf_random_below(choice->rng, choice->nr_hops);
}

static unsigned int select_detour(const struct wf_routing *routing,
				  struct wf_choice *choice)
{
	const struct wf_topo *topo = routing->topo;
	uint32_t size = topo->host_period, via;
	uint32_t from = choice->node / size, to = choice->dst / size;
	unsigned int last = choice->nr_hops - 1;

	if (!routing->states[choice->hops[last].state].detour || from == to ||
	    topo->nr_hosts == 2 * size)
		return 0;
	via = wf_random_below(choice->rng, topo->nr_hosts - 2 * size);
	if (via >= min(from, to) * size)
		via += size;
	if (via >= max(from, to) * size)
		via += size;
	/* The check vouches only for detours by live hosts. */
	if (!wf_node_is_live(topo, via))
		return 0;
	choice->via = via;
	return last;
}

unsigned int wf_select_valiant(const struct wf_routing *routing,
			       struct wf_choice *choice)
{
	if (wf_is_host(routing->topo, choice->node))
		return select_detour(routing, choice);
	return wf_select_random(routing, choice);
}
