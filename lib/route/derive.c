// SPDX-License-Identifier: MIT
/* From a routing function to its tables. */
#include <stdlib.h>

#include "base/util.h"
#include "route/algorithms.h"
#include "route/reach.h"
#include "route/table.h"

/*
 * Remembers the list that a node last had with a given first hop. That is
 * nearly always the one wanted again, which spares the search of its pool.
 */
struct filler {
	struct wf_table *table;
	struct recent {
		uint16_t alone;
		uint16_t with_others;
	} * recent; /* [port id * nr_states + next state] */
};

static int fill(struct filler *f, const struct wf_reach *reach,
		struct wf_error *err)
{
	const struct wf_visit *visit, *end = reach->visits + reach->nr_visits;
	const uint32_t *first_port = reach->routing->topo->first_port;
	size_t nr_hosts = f->table->nr_hosts, nr_states = f->table->nr_states;
	size_t dst = reach->dst;

	for (visit = reach->visits; visit < end; visit++) {
		const struct wf_node_table *t = &f->table->nodes[visit->node];
		const struct wf_hop *hops = reach->hops + visit->first_hop;
		uint16_t *entry = &t->entries[visit->state * nr_hosts + dst];
		uint32_t nr_hops = visit->end_hop - visit->first_hop;
		uint16_t none = 0, *last = &none;
		int ret;

		if (likely(nr_hops && hops->port != WF_PORT_TURN)) {
			struct recent *recent =
				&f->recent[(first_port[visit->node] +
					    hops->port) *
						   nr_states +
					   hops->state];

			last = nr_hops == 1 ? &recent->alone :
					      &recent->with_others;
			*entry = *last;
			if (*last &&
			    (nr_hops == 1 ||
			     wf_list_equals(t->pool + *last, hops, nr_hops)))
				continue;
		}
		ret = wf_table_set(f->table, visit->node, dst, visit->state,
				   hops, nr_hops, err);
		if (ret)
			return ret;
		*last = *entry;
	}
	return 0;
}

/*
 * The entries for a host that is routed as the one just explored, up to its
 * own cable. A check of those covers these.
 */
static int fill_alike(struct wf_table *table, const struct wf_reach *reach,
		      uint32_t dst, struct wf_error *err)
{
	const struct wf_visit *visit, *end = reach->visits + reach->nr_visits;
	struct wf_hop hops[WF_MAX_HOPS];
	int ret = 0;

	for (visit = reach->visits; visit < end && !ret; visit++) {
		uint16_t *row = table->nodes[visit->node].entries +
				visit->state * table->nr_hosts;
		unsigned int count, i;

		row[dst] = row[reach->dst];
		if (!row[dst] ||
		    reach->targets[visit->first_hop] != WF_TO_DESTINATION)
			continue;
		count = wf_hops_deliver(reach->routing->topo, visit->node, dst,
					hops);
		for (i = 0; i < count; i++)
			hops[i].state = reach->hops[visit->first_hop].state;
		ret = wf_table_set(table, visit->node, dst, visit->state, hops,
				   count, err);
	}
	return ret;
}

static bool is_alike(const struct wf_reach *reach, uint32_t dst)
{
	const struct wf_seat *seats = reach->homes.seats;

	return dst && reach->routing->routes_per_home == 1 &&
	       !reach->routing->table && !reach->suspect &&
	       seats[dst].home != WF_NONE &&
	       seats[dst].home == seats[reach->dst].home;
}

static int fill_plain_source(struct wf_table *table, uint32_t host,
			     struct wf_error *err)
{
	uint16_t *entries = table->nodes[host].entries, list;
	uint32_t dst;
	int ret;

	ret = wf_table_set(table, host, host, 0, &(struct wf_hop){}, 1, err);
	for (list = entries[host], dst = 0; dst < table->nr_hosts; dst++)
		entries[dst] = list;
	return ret;
}

/* The sources that the search left out are plain, or as their home's first. */
static int fill_other_sources(struct wf_table *table,
			      const struct wf_reach *reach,
			      struct wf_error *err)
{
	uint32_t host, v = 0;
	int ret = 0;

	for (host = 0; host < table->nr_hosts && !ret; host++) {
		struct wf_seat seat = reach->homes.seats[host];

		if (seat.home == WF_NONE)
			continue;
		if (v < reach->nr_sources && reach->visits[v].node == host)
			v++;
		else if (!seat.place)
			ret = fill_plain_source(table, host, err);
		else if (!wf_node_table_copy(
				 &table->nodes[host],
				 &table->nodes[reach->homes.list[seat.home]
						       .host]))
			ret = wf_no_memory(err);
	}
	return ret;
}

int wf_table_derive_watched(struct wf_table **table,
			    const struct wf_routing *routing,
			    int (*watch)(void *ctx,
					 const struct wf_reach *reach,
					 struct wf_error *err),
			    void *ctx, struct wf_error *err)
{
	const struct wf_topo *topo = routing->topo;
	uint64_t rows = topo->nr_hosts +
			(uint64_t)topo->nr_switches * routing->nr_states;
	struct wf_reach reach = {};
	struct filler f;
	uint32_t dst;
	int ret;

	if (rows * topo->nr_hosts * sizeof(uint16_t) > WF_MAX_ROUTING_BYTES)
		return wf_fail(
			err, E2BIG,
			"tables for %u hosts would pass the limit of %llu GiB",
			topo->nr_hosts, WF_MAX_ROUTING_BYTES >> 30);
	f.table = wf_table_new(topo, routing->nr_states);
	f.recent = calloc(topo->nr_ports + 1,
			  routing->nr_states * sizeof(*f.recent));
	ret = f.table && f.recent ? wf_reach_init(&reach, routing, err) :
				    wf_no_memory(err);
	for (dst = 0; dst < topo->nr_hosts && !ret; dst++) {
		if (is_alike(&reach, dst)) {
			ret = fill_alike(f.table, &reach, dst, err);
			continue;
		}
		ret = wf_reach_explore(&reach, dst, err) ?:
							   fill(&f, &reach, err);
		if (!ret && watch)
			ret = watch(ctx, &reach, err);
	}
	if (!ret)
		ret = fill_other_sources(f.table, &reach, err);
	wf_reach_uninit(&reach);
	free(f.recent);
	if (ret)
		wf_table_del(f.table);
	else
		*table = f.table;
	return ret;
}

int wf_table_derive(struct wf_table **table, const struct wf_routing *routing,
		    struct wf_error *err)
{
	return wf_table_derive_watched(table, routing, NULL, NULL, err);
}
