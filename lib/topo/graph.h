/* SPDX-License-Identifier: MIT */
#ifndef WF_GRAPH_H
#define WF_GRAPH_H

#include "topo/topo.h"

/*
 * Hosts that are cabled alike, port by port, share a home. Since no search or
 * route can tell them apart before its last cable, one stands for them all.
 */
struct wf_home {
	uint32_t host; /* the first */
	uint32_t nr_hosts;
	uint32_t next; /* another whose first live cable goes to the same switch */
};

struct wf_seat {
	uint32_t home; /* WF_NONE for a host that is down */
	uint32_t place; /* among the hosts of that home */
};

struct wf_homes {
	struct wf_home *list;
	struct wf_seat *seats; /* per host */
	uint32_t count;
};

int wf_homes_init(struct wf_homes *homes, const struct wf_topo *topo,
		  struct wf_error *err);
void wf_homes_uninit(struct wf_homes *homes);

struct wf_link {
	uint32_t to; /* a switch's number, not its node's */
	uint32_t port_id;
};

/* A snapshot of the live cables between switches, packed for searching. */
struct wf_graph {
	const struct wf_topo *topo;
	struct wf_homes homes;
	uint32_t nr_links; /* two for each cable */
	uint32_t *first_link; /* per switch, and one past the last */
	struct wf_link *links; /* a switch's are in the order of their far ends */
	uint32_t *host_cables; /* per switch */

	/* The last search: the switches that it reached, nearest first. */
	uint32_t *distance; /* per switch; WF_NONE if not reached */
	uint32_t *order;
	uint32_t nr_reached;
};

#define wf_for_each_link(graph, sw, link)                             \
	for ((link) = (graph)->links + (graph)->first_link[sw];       \
	     (link) < (graph)->links + (graph)->first_link[(sw) + 1]; \
	     (link)++)

int wf_graph_init(struct wf_graph *graph, const struct wf_topo *topo,
		  struct wf_error *err);
void wf_graph_uninit(struct wf_graph *graph);

/* Starts a search with the switches of @host at distance 0, and no others. */
void wf_graph_seed(struct wf_graph *graph, uint32_t host);

/* Breadth first: from a host, or from every switch that has one. */
void wf_graph_search(struct wf_graph *graph, uint32_t host);
void wf_graph_search_heights(struct wf_graph *graph);

/* From a root in each piece of the graph that has hosts. */
void wf_graph_search_depths(struct wf_graph *graph);

/* Of the nearest of @host's switches in the last search, or WF_NONE. */
uint32_t wf_graph_host_distance(const struct wf_graph *graph, uint32_t host);

/* -EHOSTUNREACH, and a pair, if no cables join two hosts that are live. */
int wf_topo_check_whole(const struct wf_topo *topo, struct wf_error *err);

/* The switch at the far end of a host's port, or WF_NONE if that is not live. */
static inline uint32_t wf_host_port_switch(const struct wf_topo *topo,
					   uint32_t port_id)
{
	if (!wf_port_is_live(topo, port_id))
		return WF_NONE;
	return wf_peer_node(topo, port_id) - topo->nr_hosts;
}

#endif
