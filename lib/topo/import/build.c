// SPDX-License-Identifier: MIT
/*
 * From a settled draft to the graph. Nodes, ports and cables are numbered by
 * names and figures alone, so the order of a file's lines makes no difference.
 */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "topo/import/steps.h"

/* Where a node of the draft ends up. */
struct place {
	uint32_t node;
	uint32_t rank; /* also tells the adapters of one host apart */
};

struct end {
	const struct wf_draft_cable *cable;
	unsigned int side;
};

struct builder {
	struct wf_draft *draft;
	struct wf_topo *topo;
	uint32_t *sorted;
	uint32_t nr_sorted;
	struct place *places;
	uint32_t *degrees; /* per node of the graph */
	struct end *ends; /* by port id */
	uint32_t *far_ports; /* per cable: the id of the end that comes first */
};

static uint32_t nr_ports_of(const void *ctx, uint32_t node)
{
	return ((const struct builder *)ctx)->degrees[node];
}

static int make_nodes(struct builder *b, struct wf_error *err)
{
	struct wf_draft *draft = b->draft;
	uint32_t i, side, nr_nodes = 0, nr_hosts = 0;
	const char *previous = "";

	for (i = 0; i < b->nr_sorted; i++) {
		const struct wf_draft_node *node = &draft->nodes[b->sorted[i]];

		if (strcmp(node->name, previous) != 0) {
			nr_nodes++;
			nr_hosts += node->role == WF_ROLE_HOST;
		}
		previous = node->name;
		b->places[b->sorted[i]] = (struct place){ nr_nodes - 1, i };
	}
	for (i = 0; i < draft->nr_cables; i++) {
		const struct wf_draft_cable *cable = &draft->cables[i];

		for (side = 0; side < 2; side++) {
			uint32_t node = cable->node[side];

			if (++b->degrees[b->places[node].node] <=
			    WF_MAX_NODE_PORTS)
				continue;
			draft->line = cable->line;
			return wf_fail(
				err, EINVAL,
				"%s has more than the limit of %u cables",
				draft->nodes[node].name, WF_MAX_NODE_PORTS);
		}
	}
	return wf_topo_reserve(b->topo, nr_hosts, nr_nodes - nr_hosts,
			       nr_ports_of, b, err);
}

/* A host with several adapters goes by the GUID of its first. */
static int name_nodes(struct builder *b, struct wf_error *err)
{
	struct wf_topo *topo = b->topo;
	uint32_t i;

	topo->names = calloc(wf_nr_nodes(topo), sizeof(*topo->names));
	topo->guids = calloc(wf_nr_nodes(topo), sizeof(*topo->guids));
	if (!topo->names || !topo->guids)
		return wf_no_memory(err);
	for (i = 0; i < b->nr_sorted; i++) {
		const struct wf_draft_node *from =
			&b->draft->nodes[b->sorted[i]];
		uint32_t node = b->places[b->sorted[i]].node;

		if (topo->names[node])
			continue;
		topo->guids[node] = from->guid;
		topo->names[node] = strdup(from->name);
		if (!topo->names[node])
			return wf_no_memory(err);
	}
	return 0;
}

static uint64_t end_key(const struct builder *b, const struct end *end,
			bool far)
{
	unsigned int side = end->side ^ far;

	return (uint64_t)b->places[end->cable->node[side]].rank << 32 |
	       end->cable->port[side];
}

static int compare_ends(const void *left, const void *right, void *builder)
{
	const struct end *x = left, *y = right;
	int ret;

	ret = wf_order(end_key(builder, x, false), end_key(builder, y, false));
	ret = ret   ?:
		      wf_order(end_key(builder, x, true),
			       end_key(builder, y, true));
	ret = ret ?: wf_order(x->cable->rate_bps, y->cable->rate_bps);
	ret = ret ?: wf_order(x->cable->delay_ps, y->cable->delay_ps);
	return ret ?: wf_order((uintptr_t)x->cable, (uintptr_t)y->cable);
}

static int port_clash(struct wf_draft *draft, const struct end *x,
		      const struct end *y, struct wf_error *err)
{
	const struct wf_draft_node *node =
		&draft->nodes[x->cable->node[x->side]];
	const struct end *late = x->cable->line > y->cable->line ? x : y;
	const struct end *early = late == x ? y : x;
	const struct wf_draft_node *first, *second;

	first = &draft->nodes[early->cable->node[!early->side]];
	second = &draft->nodes[late->cable->node[!late->side]];
	draft->line = late->cable->line ?:
			      wf_draft_line_with(draft, node->id, second->id);
	if (x->cable->port[x->side] <= WF_MAX_PORT_NUMBER)
		wf_error_set(err, "port %u", x->cable->port[x->side]);
	else
		wf_error_set(err, "a port");
	wf_error_append(err, " of %s has two cables: to %s here, and to %s",
			node->name, second->name, first->name);
	if (early->cable->line)
		wf_error_append(err, " on line %u", early->cable->line);
	return -EINVAL;
}

/* Adapters all count their ports from 1, so a host of several counts anew. */
static int number_ports(struct builder *b, uint32_t node, struct wf_error *err)
{
	struct wf_topo *topo = b->topo;
	const struct end *first = &b->ends[topo->first_port[node]];
	const struct end *last = first + wf_node_nr_ports(topo, node) - 1;
	bool anew = first->cable->node[first->side] !=
		    last->cable->node[last->side];
	uint32_t id, number = 0;

	wf_for_each_port(topo, node, id) {
		const struct end *end = &b->ends[id];
		uint32_t given = end->cable->port[end->side];

		if (end > first && given != WF_NONE &&
		    end_key(b, end, false) == end_key(b, end - 1, false))
			return port_clash(b->draft, end - 1, end, err);
		number = anew || given > WF_MAX_PORT_NUMBER ? number + 1 :
							      given;
		topo->port_numbers[id] = number;
	}
	return 0;
}

static int make_cables(struct builder *b, struct wf_error *err)
{
	const struct wf_draft *draft = b->draft;
	struct wf_topo *topo = b->topo;
	uint32_t id, node;
	int ret = 0;

	topo->port_numbers =
		calloc(topo->nr_ports, sizeof(*topo->port_numbers));
	if (!topo->port_numbers)
		return wf_no_memory(err);
	for (id = 0; id < 2 * draft->nr_cables; id++) {
		b->ends[id] = (struct end){ &draft->cables[id / 2], id % 2 };
		b->far_ports[id / 2] = WF_NONE;
	}
	qsort_r(b->ends, topo->nr_ports, sizeof(*b->ends), compare_ends, b);

	for (id = 0; id < 2 * draft->nr_cables; id++) {
		const struct wf_draft_cable *from = b->ends[id].cable;
		uint32_t *far_port = &b->far_ports[from - draft->cables];
		struct wf_cable *cable;

		if (*far_port == WF_NONE) {
			*far_port = id;
			continue;
		}
		cable = wf_topo_connect(topo, *far_port, id, draft->params);
		if (from->rate_bps)
			cable->rate_bps = from->rate_bps;
		if (from->delay_ps != WF_NO_DELAY)
			cable->delay_ps = from->delay_ps;
	}
	for (node = 0; node < wf_nr_nodes(topo) && !ret; node++)
		ret = number_ports(b, node, err);
	return ret;
}

int wf_draft_build(struct wf_draft *draft, struct wf_topo *topo,
		   struct wf_error *err)
{
	struct builder b = {
		.draft = draft,
		.topo = topo,
		.places = calloc(draft->nr_nodes, sizeof(*b.places)),
		.degrees = calloc(draft->nr_nodes, sizeof(*b.degrees)),
		.ends = calloc(draft->nr_cables, 2 * sizeof(*b.ends)),
		.far_ports = calloc(draft->nr_cables, sizeof(*b.far_ports)),
	};
	int ret;

	b.sorted = wf_draft_sorted_nodes(draft, &b.nr_sorted);
	ret = b.sorted && b.places && b.degrees && b.ends && b.far_ports ?
		      make_nodes(&b, err) :
		      wf_no_memory(err);
	ret = ret ?: name_nodes(&b, err);
	ret = ret ?: make_cables(&b, err);
	free(b.sorted);
	free(b.far_ports);
	free(b.ends);
	free(b.degrees);
	free(b.places);
	return ret;
}
