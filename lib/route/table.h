/* SPDX-License-Identifier: MIT */
#ifndef WF_TABLE_H
#define WF_TABLE_H

#include <string.h>

#include "route/route.h"

struct wf_reach;

/*
 * A node has few distinct lists of hops, so it stores each once and its
 * entries point at them. The module takes tables in the same form.
 *
 * A list is a count followed by that many (port, state) pairs, all 16-bit
 * words in pool[]. An entry is the offset of its list. pool[0] is the empty
 * list, so an entry of 0 is a missing route.
 */
struct wf_node_table {
	uint16_t *entries; /* [state * nr_hosts + dst]; a host has one state */
	uint16_t *pool;
	uint32_t nr_entries;
	uint32_t pool_words;
};

struct wf_table {
	uint32_t nr_hosts;
	uint32_t nr_nodes;
	unsigned int nr_states;
	struct wf_node_table nodes[];
};

/* Every route missing. Returns NULL without memory. */
struct wf_table *wf_table_new(const struct wf_topo *topo,
			      unsigned int nr_states);
void wf_table_del(struct wf_table *table);

/* Every entry of @routing that a packet can reach. */
int wf_table_derive(struct wf_table **table, const struct wf_routing *routing,
		    struct wf_error *err);
/* The same, showing @watch each address's entries as they are found. */
int wf_table_derive_watched(struct wf_table **table,
			    const struct wf_routing *routing,
			    int (*watch)(void *ctx,
					 const struct wf_reach *reach,
					 struct wf_error *err),
			    void *ctx, struct wf_error *err);
/* Between two hosts, or two switches. Returns false without memory. */
bool wf_node_table_copy(struct wf_node_table *to,
			const struct wf_node_table *from);

/* Whether two hosts, or two switches, hold the very same words. */
bool wf_table_nodes_agree(const struct wf_table *table, uint32_t a, uint32_t b);
/* Whether any list has more than one hop. */
bool wf_table_has_choices(const struct wf_table *table);

unsigned int wf_table_get(const struct wf_table *table, uint32_t node,
			  uint32_t dst, unsigned int state,
			  struct wf_hop *hops);
int wf_table_set(struct wf_table *table, uint32_t node, uint32_t dst,
		 unsigned int state, const struct wf_hop *hops,
		 unsigned int nr_hops, struct wf_error *err);

static inline bool wf_list_equals(const uint16_t *list,
				  const struct wf_hop *hops,
				  unsigned int nr_hops)
{
	return *list == nr_hops &&
	       (!nr_hops || !memcmp(list + 1, hops, nr_hops * sizeof(*hops)));
}

#endif
