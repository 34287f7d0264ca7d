// SPDX-License-Identifier: GPL-2.0
/*
 * Routing tables. Every offset, port and state is checked as it comes in, so
 * that the walk, which runs for each frame, need check none.
 */

#include <linux/bitmap.h>
#include <linux/slab.h>

#include "table.h"

struct wormfab_hop_list {
	u16 nr_hops;
	struct wormfab_hop {
		u16 port;
		u16 state;
	} hops[];
};

static const struct wormfab_hop_list *
wormfab_table_list(const struct wormfab_node_table *nt, u32 offset)
{
	return (const void *)&nt->words[nt->nr_entries + offset];
}

void wormfab_table_free(struct wormfab_table *table)
{
	u32 node;

	if (!table)
		return;

	for (node = 0; node < table->nr_nodes; node++)
		kvfree(table->nodes[node]);
	kvfree(table);
}

void wormfab_table_discard(struct wormfab_fabric *fabric)
{
	wormfab_table_free(fabric->draft);
	fabric->draft = NULL;
}

int wormfab_table_begin(struct wormfab_fabric *fabric, u32 nr_states)
{
	struct wormfab_table *table;

	table = kvzalloc(struct_size(table, nodes, fabric->nr_nodes),
			 GFP_KERNEL_ACCOUNT);
	if (!table)
		return -ENOMEM;

	table->nr_states = nr_states;
	table->nr_nodes = fabric->nr_nodes;
	wormfab_table_discard(fabric);
	fabric->draft = table;
	return 0;
}

static int wormfab_table_check_list(const struct wormfab_hop_list *list,
				    u32 nr_ports, u32 nr_states,
				    struct netlink_ext_ack *extack)
{
	const struct wormfab_hop *hop;

	for (hop = list->hops; hop < list->hops + list->nr_hops; hop++) {
		if (hop->port >= nr_ports && hop->port != WORMFAB_PORT_TURN) {
			NL_SET_ERR_MSG(extack, "a hop names a port that its node lacks");
			return -EINVAL;
		}
		if (hop->state >= nr_states) {
			NL_SET_ERR_MSG(extack, "a hop names a state that the tables lack");
			return -EINVAL;
		}
	}
	return 0;
}

/* Marks in @starts the offset of each list. */
static int wormfab_table_check_pool(const struct wormfab_node_table *nt,
				    u32 nr_ports, u32 nr_states,
				    unsigned long *starts,
				    struct netlink_ext_ack *extack)
{
	const struct wormfab_hop_list *list;
	u32 offset = 0;
	int err;

	if (wormfab_table_list(nt, 0)->nr_hops) {
		NL_SET_ERR_MSG(extack, "a pool must start with the empty list");
		return -EINVAL;
	}

	while (offset < nt->pool_words) {
		list = wormfab_table_list(nt, offset);
		__set_bit(offset, starts);
		offset += struct_size(list, hops, list->nr_hops) / sizeof(u16);
		if (offset > nt->pool_words) {
			NL_SET_ERR_MSG(extack, "a list runs past the end of its pool");
			return -EINVAL;
		}
		if (list->nr_hops > WORMFAB_MAX_LIST_HOPS) {
			NL_SET_ERR_MSG(extack, "a list may have at most "
				       __stringify(WORMFAB_MAX_LIST_HOPS) " hops");
			return -EINVAL;
		}

		err = wormfab_table_check_list(list, nr_ports, nr_states, extack);
		if (err)
			return err;
	}
	return 0;
}

static int wormfab_table_check_node(const struct wormfab_fabric *fabric,
				    u32 node, struct netlink_ext_ack *extack)
{
	const struct wormfab_node_table *nt = fabric->draft->nodes[node];
	unsigned long *starts;
	int err;
	u32 i;

	starts = bitmap_zalloc(nt->pool_words, GFP_KERNEL);
	if (!starts)
		return -ENOMEM;

	err = wormfab_table_check_pool(nt, wormfab_node_nr_ports(fabric, node),
				       fabric->draft->nr_states, starts, extack);
	for (i = 0; !err && i < nt->nr_entries; i++) {
		if (nt->words[i] >= nt->pool_words ||
		    !test_bit(nt->words[i], starts)) {
			NL_SET_ERR_MSG(extack, "an entry is not the offset of a list");
			err = -EINVAL;
		}
	}

	bitmap_free(starts);
	return err;
}

static int wormfab_table_alloc_node(struct wormfab_fabric *fabric,
				    const struct wormfab_piece *piece,
				    struct netlink_ext_ack *extack)
{
	struct wormfab_table *table = fabric->draft;
	u32 nr_entries = fabric->nr_hosts;
	struct wormfab_node_table *nt;
	size_t bytes;

	if (piece->node >= fabric->nr_hosts)
		nr_entries *= table->nr_states;

	/* The limit is on the memory taken, which can be twice that asked for. */
	bytes = kmalloc_size_roundup(struct_size(nt, words,
						 nr_entries + piece->pool_words));
	if (table->bytes + bytes > WORMFAB_MAX_TABLE_BYTES) {
		NL_SET_ERR_MSG(extack, "the tables may take at most "
			       __stringify(WORMFAB_MAX_TABLE_BYTES) " bytes");
		return -E2BIG;
	}

	nt = kvmalloc(bytes, GFP_KERNEL_ACCOUNT);
	if (!nt)
		return -ENOMEM;

	nt->nr_entries = nr_entries;
	nt->pool_words = piece->pool_words;
	nt->filled_words = 0;
	table->nodes[piece->node] = nt;
	table->bytes += bytes;
	return 0;
}

/* After a failure the draft may hold unchecked words, and must be discarded. */
int wormfab_table_add(struct wormfab_fabric *fabric,
		      const struct wormfab_piece *piece,
		      struct netlink_ext_ack *extack)
{
	struct wormfab_node_table *nt;
	int err;

	if (piece->node >= fabric->nr_nodes) {
		NL_SET_ERR_MSG(extack, "the fabric has no such node");
		return -EINVAL;
	}

	if (!fabric->draft->nodes[piece->node]) {
		err = wormfab_table_alloc_node(fabric, piece, extack);
		if (err)
			return err;
	}

	nt = fabric->draft->nodes[piece->node];
	if (piece->offset != nt->filled_words ||
	    piece->pool_words != nt->pool_words) {
		NL_SET_ERR_MSG(extack, "a piece must continue its node's last piece");
		return -EINVAL;
	}
	if (piece->nr_words > wormfab_node_table_words(nt) - piece->offset) {
		NL_SET_ERR_MSG(extack, "a piece runs past the end of its node's table");
		return -EINVAL;
	}

	memcpy(&nt->words[piece->offset], piece->words,
	       piece->nr_words * sizeof(u16));
	nt->filled_words += piece->nr_words;
	if (nt->filled_words < wormfab_node_table_words(nt))
		return 0;

	return wormfab_table_check_node(fabric, piece->node, extack);
}

int wormfab_table_commit(struct wormfab_fabric *fabric,
			 struct netlink_ext_ack *extack)
{
	struct wormfab_table *old = wormfab_table_in_force(fabric);
	struct wormfab_table *table = fabric->draft;
	const struct wormfab_node_table *nt;
	u32 node;

	for (node = 0; node < table->nr_nodes; node++) {
		nt = table->nodes[node];
		if (nt && nt->filled_words < wormfab_node_table_words(nt)) {
			NL_SET_ERR_MSG(extack, "a node's table lacks its last piece");
			return -EINVAL;
		}
	}

	table->generation = old ? old->generation + 1 : 1;
	rcu_assign_pointer(fabric->table, table);
	fabric->draft = NULL;

	/* Waiting here means that a fabric never holds more than two sets. */
	if (old) {
		synchronize_net();
		wormfab_table_free(old);
	}
	return 0;
}

u32 wormfab_table_generation(const struct wormfab_fabric *fabric)
{
	const struct wormfab_table *table;
	u32 generation;

	rcu_read_lock();
	table = rcu_dereference(fabric->table);
	generation = table ? table->generation : 0;
	rcu_read_unlock();
	return generation;
}

/*
 * Returns the port of an entry's first live hop, and updates @state. Each hop
 * that it looks at adds to @tried.
 */
static const struct wormfab_port *
wormfab_table_next_hop(const struct wormfab_fabric *fabric,
		       const struct wormfab_table *table, u32 node, u32 dst,
		       u32 *state, u32 *tried)
{
	const struct wormfab_node_table *nt = table->nodes[node];
	const struct wormfab_hop_list *list;
	const struct wormfab_port *port;
	const struct wormfab_hop *hop;

	if (!nt)
		return NULL;

	list = wormfab_table_list(nt, nt->words[*state * fabric->nr_hosts + dst]);
	for (hop = list->hops; hop < list->hops + list->nr_hops; hop++) {
		++*tried;
		if (hop->port == WORMFAB_PORT_TURN)
			continue;

		port = &fabric->ports[fabric->first_port[node] + hop->port];
		/* Pairs with wormfab_port_set_live(). */
		if (smp_load_acquire(&port->live)) {
			*state = hop->state;
			return port;
		}
	}
	return NULL;
}

/**
 * wormfab_table_walk - follow the tables from one host to another
 * @fabric: the fabric
 * @table: its tables, held under RCU, or NULL before the first
 * @src: the sender
 * @dst: the receiver
 * @delay_ns: set to the sum of the costs on the way
 *
 * Return: 0, or the WORMFAB_A_STATS_DROP_* that says why there is no path.
 */
unsigned int wormfab_table_walk(const struct wormfab_fabric *fabric,
				const struct wormfab_table *table, u32 src,
				u32 dst, u64 *delay_ns)
{
	const struct wormfab_port *port;
	u32 node = src, state = 0, tried = 0;

	*delay_ns = 0;
	if (!table)
		return WORMFAB_A_STATS_DROP_NO_ROUTE;

	/* Dead hops count too, since this runs with softirqs off. */
	while (tried < WORMFAB_MAX_PATH_HOPS) {
		port = wormfab_table_next_hop(fabric, table, node, dst, &state,
					      &tried);
		if (!port)
			return WORMFAB_A_STATS_DROP_NO_ROUTE;

		*delay_ns += READ_ONCE(port->cost_ns);
		node = fabric->ports[port->peer].node;

		/* Hosts never forward. */
		if (node < fabric->nr_hosts)
			return node == dst ? 0 : WORMFAB_A_STATS_DROP_NO_ROUTE;
	}
	return WORMFAB_A_STATS_DROP_LOOP;
}
