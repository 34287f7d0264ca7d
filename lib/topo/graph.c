// SPDX-License-Identifier: MIT
/* What is live of a topology, and breadth-first searches over it. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "topo/graph.h"

static bool cabled_alike(const struct wf_topo *topo, uint32_t a, uint32_t b)
{
	uint32_t count = wf_node_nr_ports(topo, a), port;

	if (count != wf_node_nr_ports(topo, b))
		return false;
	for (port = 0; port < count; port++)
		if (wf_host_port_switch(topo, wf_port_id(topo, a, port)) !=
		    wf_host_port_switch(topo, wf_port_id(topo, b, port)))
			return false;
	return true;
}

static uint32_t first_switch(const struct wf_topo *topo, uint32_t host)
{
	uint32_t id;

	wf_for_each_port(topo, host, id)
		if (wf_port_is_live(topo, id))
			return wf_host_port_switch(topo, id);
	return WF_NONE;
}

/* @chain is the newest home on the host's first switch. */
static struct wf_seat take_seat(struct wf_homes *homes,
				const struct wf_topo *topo, uint32_t host,
				uint32_t *chain)
{
	uint32_t home = *chain;

	while (home != WF_NONE &&
	       !cabled_alike(topo, homes->list[home].host, host))
		home = homes->list[home].next;
	if (home == WF_NONE) {
		home = homes->count++;
		homes->list[home] = (struct wf_home){ host, 0, *chain };
		*chain = home;
	}
	return (struct wf_seat){ home, homes->list[home].nr_hosts++ };
}

int wf_homes_init(struct wf_homes *homes, const struct wf_topo *topo,
		  struct wf_error *err)
{
	uint32_t *chains = calloc(topo->nr_switches, sizeof(*chains));
	uint32_t host;

	*homes = (struct wf_homes){
		.list = calloc(topo->nr_hosts, sizeof(*homes->list)),
		.seats = calloc(topo->nr_hosts, sizeof(*homes->seats)),
	};
	if (!chains || !homes->list || !homes->seats) {
		free(chains);
		wf_homes_uninit(homes);
		return wf_no_memory(err);
	}
	memset(chains, 0xff, topo->nr_switches * sizeof(*chains));
	for (host = 0; host < topo->nr_hosts; host++) {
		uint32_t sw = first_switch(topo, host);

		homes->seats[host].home = WF_NONE;
		if (sw != WF_NONE)
			homes->seats[host] =
				take_seat(homes, topo, host, &chains[sw]);
	}
	free(chains);
	return 0;
}

void wf_homes_uninit(struct wf_homes *homes)
{
	free(homes->list);
	free(homes->seats);
	*homes = (struct wf_homes){};
}

static void count_links(struct wf_graph *graph)
{
	const struct wf_topo *topo = graph->topo;
	uint32_t sw, id;

	for (sw = 0; sw < topo->nr_switches; sw++) {
		wf_for_each_port(topo, wf_switch_node(topo, sw), id) {
			if (!wf_port_is_live(topo, id))
				continue;
			if (topo->ports[id].peer <
			    topo->first_port[topo->nr_hosts])
				graph->host_cables[sw]++;
			else
				graph->nr_links++;
		}
		graph->first_link[sw + 1] = graph->nr_links;
	}
}

/* Each switch enters itself in its neighbours' lists, which sorts them. */
static void fill_links(struct wf_graph *graph)
{
	const struct wf_topo *topo = graph->topo;
	uint32_t *next = graph->order, sw, id;

	memcpy(next, graph->first_link, topo->nr_switches * sizeof(*next));
	for (sw = 0; sw < topo->nr_switches; sw++) {
		wf_for_each_port(topo, wf_switch_node(topo, sw), id) {
			uint32_t peer;

			if (!wf_port_is_live(topo, id))
				continue;
			peer = wf_peer_node(topo, id);
			if (!wf_is_host(topo, peer))
				graph->links[next[peer - topo->nr_hosts]++] =
					(struct wf_link){
						sw, topo->ports[id].peer
					};
		}
	}
}

int wf_graph_init(struct wf_graph *graph, const struct wf_topo *topo,
		  struct wf_error *err)
{
	size_t count = topo->nr_switches;

	*graph = (struct wf_graph){
		.topo = topo,
		.first_link = calloc(count + 1, sizeof(uint32_t)),
		.links = calloc(topo->nr_ports + 1, sizeof(struct wf_link)),
		.host_cables = calloc(count, sizeof(uint32_t)),
		.distance = calloc(count, sizeof(uint32_t)),
		.order = calloc(count, sizeof(uint32_t)),
	};
	if (!graph->first_link || !graph->links || !graph->host_cables ||
	    !graph->distance || !graph->order ||
	    wf_homes_init(&graph->homes, topo, err)) {
		wf_graph_uninit(graph);
		return wf_no_memory(err);
	}
	count_links(graph);
	fill_links(graph);
	return 0;
}

void wf_graph_uninit(struct wf_graph *graph)
{
	wf_homes_uninit(&graph->homes);
	free(graph->first_link);
	free(graph->links);
	free(graph->host_cables);
	free(graph->distance);
	free(graph->order);
	*graph = (struct wf_graph){};
}

static void forget(struct wf_graph *graph)
{
	memset(graph->distance, 0xff,
	       graph->topo->nr_switches * sizeof(*graph->distance));
	graph->nr_reached = 0;
}

static void start_at(struct wf_graph *graph, uint32_t sw)
{
	if (sw == WF_NONE || graph->distance[sw] != WF_NONE)
		return;
	graph->distance[sw] = 0;
	graph->order[graph->nr_reached++] = sw;
}

static void spread(struct wf_graph *graph, uint32_t head)
{
	uint32_t *distance = graph->distance, *order = graph->order;
	uint32_t tail = graph->nr_reached;

	for (; head < tail; head++) {
		uint32_t sw = order[head], further = distance[sw] + 1;
		const struct wf_link *link =
			graph->links + graph->first_link[sw];
		const struct wf_link *end =
			graph->links + graph->first_link[sw + 1];

		for (; link < end; link++) {
			if (distance[link->to] != WF_NONE)
				continue;
			distance[link->to] = further;
			order[tail++] = link->to;
		}
	}
	graph->nr_reached = tail;
}

void wf_graph_seed(struct wf_graph *graph, uint32_t host)
{
	uint32_t id;

	forget(graph);
	wf_for_each_port(graph->topo, host, id)
		start_at(graph, wf_host_port_switch(graph->topo, id));
}

void wf_graph_search(struct wf_graph *graph, uint32_t host)
{
	wf_graph_seed(graph, host);
	spread(graph, 0);
}

/* A leaf whose hosts are all down is still a leaf. */
void wf_graph_search_heights(struct wf_graph *graph)
{
	const struct wf_topo *topo = graph->topo;
	uint32_t id;

	forget(graph);
	for (id = 0; id < topo->first_port[topo->nr_hosts]; id++)
		if (topo->ports[id].peer != WF_NONE)
			start_at(graph,
				 wf_peer_node(topo, id) - topo->nr_hosts);
	spread(graph, 0);
}

static uint32_t degree(const struct wf_graph *graph, uint32_t sw)
{
	return graph->first_link[sw + 1] - graph->first_link[sw];
}

/*
 * Seen from a leaf that has all its cables, every shortest path of a fat tree
 * first comes nearer and then goes away. From a spine, only those through that
 * one spine do.
 */
static uint32_t choose_root(const struct wf_graph *graph)
{
	uint32_t root = graph->topo->root_switch, sw;

	if (root != WF_NONE && degree(graph, root))
		return root;
	root = WF_NONE;
	for (sw = 0; sw < graph->topo->nr_switches; sw++)
		if (graph->host_cables[sw] &&
		    (root == WF_NONE ||
		     degree(graph, sw) > degree(graph, root)))
			root = sw;
	return root;
}

void wf_graph_search_depths(struct wf_graph *graph)
{
	uint32_t sw;

	forget(graph);
	start_at(graph, choose_root(graph));
	spread(graph, 0);
	for (sw = 0; sw < graph->topo->nr_switches; sw++) {
		uint32_t head = graph->nr_reached;

		if (!graph->host_cables[sw])
			continue;
		start_at(graph, sw);
		spread(graph, head);
	}
}

uint32_t wf_graph_host_distance(const struct wf_graph *graph, uint32_t host)
{
	uint32_t least = WF_NONE, id;

	wf_for_each_port(graph->topo, host, id) {
		uint32_t sw = wf_host_port_switch(graph->topo, id);

		if (sw != WF_NONE)
			least = min(least, graph->distance[sw]);
	}
	return least;
}

/* The first live host that the last search missed, or WF_NONE. */
static uint32_t host_left_out(const struct wf_graph *graph)
{
	uint32_t i;

	for (i = 0; i < graph->homes.count; i++)
		if (wf_graph_host_distance(graph, graph->homes.list[i].host) ==
		    WF_NONE)
			return graph->homes.list[i].host;
	return WF_NONE;
}

int wf_topo_check_whole(const struct wf_topo *topo, struct wf_error *err)
{
	struct wf_graph graph;
	uint32_t i;
	int ret;

	ret = wf_graph_init(&graph, topo, err);
	for (i = 0; !ret && i < graph.homes.count; i++) {
		uint32_t host = graph.homes.list[i].host, other;

		/* One piece that has every host settles it. */
		forget(&graph);
		start_at(&graph, first_switch(topo, host));
		spread(&graph, 0);
		if (host_left_out(&graph) == WF_NONE)
			break;

		wf_graph_search(&graph, host);
		other = host_left_out(&graph);
		if (other != WF_NONE)
			ret = wf_fail(
				err, EHOSTUNREACH,
				"%s cannot reach %s: the fabric is partitioned",
				wf_node_name(topo, host).s,
				wf_node_name(topo, other).s);
	}
	wf_graph_uninit(&graph);
	return ret;
}
