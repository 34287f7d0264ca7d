// SPDX-License-Identifier: MIT
/*
 * A channel is a direction of a cable between switches, with a VC class. One
 * channel depends on another if some packet can hold the first while it waits
 * for the second. Without a cycle of dependencies there is no deadlock (Dally
 * and Seitz), and no packet can go round in a loop either.
 *
 * A channel can only depend on those that leave the switch at its far end, so
 * its dependencies are a small bitmap over that switch's ports and classes.
 */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "route/check.h"
#include "route/reach.h"

#define MAX_CYCLE_SHOWN 48U

struct graph {
	const struct wf_routing *routing;
	uint32_t nr_channels;
	uint32_t words; /* in a bitmap */
	uint64_t *waits; /* a bitmap per channel */
	uint64_t *wanted; /* a bitmap per visit: the channels its hops lead to */
	struct wf_error dead_end; /* the first one found */
};

static uint32_t channel_bit(const struct graph *g, const struct wf_hop *hop)
{
	return hop->port * g->routing->nr_classes +
	       g->routing->states[hop->state].vc_class;
}

static uint32_t first_channel(const struct graph *g, uint32_t node)
{
	return g->routing->topo->first_port[node] * g->routing->nr_classes;
}

static void note_dead_end(struct graph *g, const struct wf_visit *visit,
			  uint32_t dst, const char *why)
{
	const struct wf_topo *topo = g->routing->topo;

	if (!g->dead_end.text[0])
		wf_error_set(&g->dead_end, "%s cannot reach %s: %s %s",
			     wf_node_name(topo, visit->src).s,
			     wf_node_name(topo, dst).s,
			     wf_node_name(topo, visit->node).s, why);
}

static void find_wanted(struct graph *g, const struct wf_reach *reach,
			uint32_t v, uint32_t dst)
{
	const struct wf_topo *topo = g->routing->topo;
	const struct wf_visit *visit = &reach->visits[v];
	const struct wf_hop *hop = reach->hops + visit->first_hop;
	const struct wf_hop *end = hop + visit->nr_hops;
	uint64_t *wanted = g->wanted + (size_t)v * g->words;
	bool live = false;

	for (; hop < end; hop++) {
		uint32_t id = wf_port_id(topo, visit->node, hop->port);
		uint32_t bit = channel_bit(g, hop);

		if (!wf_port_is_live(topo, id))
			continue;
		live = true;
		if (!wf_is_host(topo, wf_peer_node(topo, id)))
			wanted[bit / 64] |= 1ULL << bit % 64;
		else if (wf_peer_node(topo, id) != dst)
			note_dead_end(g, visit, dst,
				      "delivers to another host");
	}
	if (!live)
		note_dead_end(g, visit, dst,
			      visit->nr_hops ?
				      "leads only to cables that are down" :
				      "has no route");
}

static void add_waits(struct graph *g, const struct wf_reach *reach,
		      const struct wf_visit *visit)
{
	const struct wf_topo *topo = g->routing->topo;
	const struct wf_hop *hop = reach->hops + visit->first_hop;
	const struct wf_hop *end = hop + visit->nr_hops;

	for (; hop < end; hop++) {
		uint32_t id = wf_port_id(topo, visit->node, hop->port), w;
		size_t channel, next;

		if (!wf_port_is_live(topo, id) ||
		    wf_is_host(topo, wf_peer_node(topo, id)))
			continue;
		channel = first_channel(g, visit->node) + channel_bit(g, hop);
		next = *wf_reach_index(reach, wf_peer_node(topo, id),
				       hop->state);
		for (w = 0; w < g->words; w++)
			g->waits[channel * g->words + w] |=
				g->wanted[next * g->words + w];
	}
}

static int build_graph(struct graph *g, struct wf_error *err)
{
	const struct wf_topo *topo = g->routing->topo;
	struct wf_reach reach;
	uint32_t dst, v;
	int ret;

	ret = wf_reach_init(&reach, g->routing, err);
	for (dst = 0; dst < topo->nr_hosts && !ret; dst++) {
		if (!wf_node_is_live(topo, dst))
			continue;
		ret = wf_reach_explore(&reach, dst, err);
		if (ret)
			break;
		memset(g->wanted, 0,
		       sizeof(*g->wanted) * reach.nr_visits * g->words);
		for (v = 0; v < reach.nr_visits; v++)
			find_wanted(g, &reach, v, dst);
		/* Nothing waits for a host's own channel. */
		for (v = 0; v < reach.nr_visits; v++)
			if (!wf_is_host(topo, reach.visits[v].node))
				add_waits(g, &reach, &reach.visits[v]);
	}
	wf_reach_uninit(&reach);
	return ret;
}

/* Removes one dependency of @channel and returns its target, or WF_NONE. */
static uint32_t take_wait(struct graph *g, uint32_t channel)
{
	uint64_t *waits = g->waits + (size_t)channel * g->words;
	uint32_t w;

	for (w = 0; w < g->words; w++) {
		uint32_t bit, far_node;

		if (!waits[w])
			continue;
		bit = w * 64 + __builtin_ctzll(waits[w]);
		waits[w] &= waits[w] - 1;
		far_node = wf_peer_node(g->routing->topo,
					channel / g->routing->nr_classes);
		return first_channel(g, far_node) + bit;
	}
	return WF_NONE;
}

static int report_cycle(const struct graph *g, const uint32_t *cycle,
			uint32_t length, struct wf_error *err)
{
	unsigned int nr_classes = g->routing->nr_classes;
	uint32_t i;

	wf_error_set(
		err,
		"dependency cycle of %u channels, which can deadlock:", length);
	for (i = 0; i <= min(length, MAX_CYCLE_SHOWN); i++) {
		uint32_t channel = cycle[i % length];

		wf_error_append(
			err, "%s %s", i ? " ->" : "",
			wf_port_name(g->routing->topo, channel / nr_classes).s);
		if (nr_classes > 1)
			wf_error_append(err, "/%u", channel % nr_classes);
	}
	if (length > MAX_CYCLE_SHOWN)
		wf_error_append(err, " ...");
	return -EDEADLK;
}

/* Depth first. Edges are used up, so a finished channel is left at once. */
static int find_cycle(struct graph *g, struct wf_error *err)
{
	uint32_t *path = calloc(2UL * g->nr_channels + 1, sizeof(*path));
	uint32_t *depth_of, root, depth = 0;
	int ret = 0;

	if (!path)
		return wf_no_memory(err);
	depth_of = path + g->nr_channels; /* 0 when off the path */
	for (root = 0; root < g->nr_channels && !ret; root++) {
		path[depth++] = root;
		depth_of[root] = depth;
		while (depth && !ret) {
			uint32_t next = take_wait(g, path[depth - 1]);

			if (next == WF_NONE) {
				depth_of[path[--depth]] = 0;
			} else if (depth_of[next]) {
				ret = report_cycle(g, path + depth_of[next] - 1,
						   depth - depth_of[next] + 1,
						   err);
			} else {
				path[depth++] = next;
				depth_of[next] = depth;
			}
		}
	}
	free(path);
	return ret;
}

int wf_routing_check_vcs(const struct wf_routing *routing, struct wf_error *err)
{
	if (routing->params->vcs >= routing->nr_classes)
		return 0;
	return wf_fail(
		err, EDEADLK,
		"vcs=%u can deadlock: %s routing needs %u VCs on this %s",
		(unsigned int)routing->params->vcs, routing->algorithm->name,
		routing->nr_classes, routing->topo->kind->name);
}

int wf_routing_check(const struct wf_routing *routing, struct wf_error *err)
{
	const struct wf_topo *topo = routing->topo;
	struct graph g = { .routing = routing };
	uint32_t node, radix = 1;
	int ret;

	ret = wf_routing_check_vcs(routing, err);
	if (ret)
		return ret;
	for (node = 0; node < wf_nr_nodes(topo); node++)
		radix = max(radix, wf_node_nr_ports(topo, node));
	g.nr_channels = topo->nr_ports * routing->nr_classes;
	g.words = DIV_ROUND_UP(radix * routing->nr_classes, 64);
	g.waits = calloc(g.nr_channels + 1, g.words * sizeof(*g.waits));
	g.wanted = calloc((size_t)wf_nr_nodes(topo) * routing->nr_states + 1,
			  g.words * sizeof(*g.wanted));
	if (g.waits && g.wanted)
		ret = build_graph(&g, err) ?: find_cycle(&g, err);
	else
		ret = wf_no_memory(err);
	free(g.waits);
	free(g.wanted);
	if (!ret && g.dead_end.text[0]) {
		*err = g.dead_end;
		ret = -EHOSTUNREACH;
	}
	return ret;
}
