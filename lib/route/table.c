// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "route/table.h"

#define MAX_POOL_WORDS UINT16_MAX

struct wf_table *wf_table_new(const struct wf_topo *topo,
			      unsigned int nr_states)
{
	uint32_t nr_hosts = topo->nr_hosts, nr_nodes = wf_nr_nodes(topo);
	struct wf_table *table;
	uint32_t node;

	table = calloc(1, sizeof(*table) + nr_nodes * sizeof(table->nodes[0]));
	if (!table)
		return NULL;
	table->nr_hosts = nr_hosts;
	table->nr_nodes = nr_nodes;
	table->nr_states = nr_states;
	for (node = 0; node < nr_nodes; node++) {
		struct wf_node_table *t = &table->nodes[node];

		t->nr_entries = nr_hosts * (node < nr_hosts ? 1 : nr_states);
		t->entries = calloc(t->nr_entries + 1, sizeof(*t->entries));
		t->pool_words = 1;
		t->pool = calloc(1, sizeof(*t->pool));
		if (!t->entries || !t->pool) {
			wf_table_del(table);
			return NULL;
		}
	}
	return table;
}

void wf_table_del(struct wf_table *table)
{
	uint32_t node;

	for (node = 0; table && node < table->nr_nodes; node++) {
		free(table->nodes[node].entries);
		free(table->nodes[node].pool);
	}
	free(table);
}

static bool resize_pool(struct wf_node_table *t, uint32_t words)
{
	uint16_t *pool = reallocarray(t->pool, words, sizeof(*pool));

	if (!pool)
		return false;
	t->pool = pool;
	t->pool_words = words;
	return true;
}

bool wf_node_table_copy(struct wf_node_table *to,
			const struct wf_node_table *from)
{
	if (!resize_pool(to, from->pool_words))
		return false;
	memcpy(to->pool, from->pool, from->pool_words * sizeof(uint16_t));
	memcpy(to->entries, from->entries, from->nr_entries * sizeof(uint16_t));
	return true;
}

bool wf_table_nodes_agree(const struct wf_table *table, uint32_t a, uint32_t b)
{
	const struct wf_node_table *x = &table->nodes[a], *y = &table->nodes[b];

	return x->pool_words == y->pool_words &&
	       !memcmp(x->pool, y->pool, x->pool_words * sizeof(uint16_t)) &&
	       !memcmp(x->entries, y->entries,
		       x->nr_entries * sizeof(uint16_t));
}

bool wf_table_has_choices(const struct wf_table *table)
{
	uint32_t node, i;

	for (node = 0; node < table->nr_nodes; node++) {
		const struct wf_node_table *t = &table->nodes[node];

		for (i = 0; i < t->nr_entries; i++)
			if (t->pool[t->entries[i]] > 1)
				return true;
	}
	return false;
}

unsigned int wf_table_get(const struct wf_table *table, uint32_t node,
			  uint32_t dst, unsigned int state, struct wf_hop *hops)
{
	const struct wf_node_table *t = &table->nodes[node];
	const uint16_t *list =
		t->pool + t->entries[state * table->nr_hosts + dst];
	unsigned int nr_hops = *list++, i;

	for (i = 0; i < nr_hops; i++, list += 2)
		hops[i] = (struct wf_hop){ list[0], list[1] };
	return nr_hops;
}

int wf_table_set(struct wf_table *table, uint32_t node, uint32_t dst,
		 unsigned int state, const struct wf_hop *hops,
		 unsigned int nr_hops, struct wf_error *err)
{
	struct wf_node_table *t = &table->nodes[node];
	uint32_t at = 0, words = 1 + 2 * nr_hops;

	while (at < t->pool_words &&
	       !wf_list_equals(t->pool + at, hops, nr_hops))
		at += 1 + 2 * t->pool[at];
	if (at == t->pool_words) {
		if (at + words > MAX_POOL_WORDS)
			return wf_fail(
				err, E2BIG,
				"too many different lists of hops for one node's table");
		if (!resize_pool(t, at + words))
			return wf_no_memory(err);
		t->pool[at] = nr_hops;
		memcpy(t->pool + at + 1, hops, nr_hops * sizeof(*hops));
	}
	t->entries[state * table->nr_hosts + dst] = at;
	return 0;
}
