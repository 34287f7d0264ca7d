// SPDX-License-Identifier: MIT
/*
 * A topology.conf for Slurm's tree plugin. It has levels of switches with the
 * hosts on the lowest, and says who is whose child but not over how many cables.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "topo/export/export.h"

#define MAX_SWITCH_NAME_BYTES 64U
#define MAX_DIGITS 9

struct writer {
	struct wf_export *export;
	uint32_t *levels; /* per node: cables from the nearest host */
	uint32_t *order; /* live nodes, by level */
	uint32_t nr_live;
	uint32_t width; /* of the first pair of switches; 0 before it */
};

static void find_levels(struct writer *w)
{
	const struct wf_topo *topo = w->export->topo;
	uint32_t node, head, id;

	for (node = 0; node < wf_nr_nodes(topo); node++) {
		w->levels[node] = wf_is_host(topo, node) ? 0 : WF_NONE;
		if (wf_is_host(topo, node))
			w->order[w->nr_live++] = node;
	}
	for (head = 0; head < w->nr_live; head++) {
		wf_for_each_port(topo, w->order[head], id) {
			if (!wf_port_is_live(topo, id))
				continue;
			node = wf_peer_node(topo, id);
			if (w->levels[node] != WF_NONE)
				continue;
			w->levels[node] = w->levels[w->order[head]] + 1;
			w->order[w->nr_live++] = node;
		}
	}
}

static int check_levels(const struct writer *w, struct wf_error *err)
{
	const struct wf_topo *topo = w->export->topo;
	uint32_t i;

	for (i = 0; i < topo->nr_cables; i++) {
		uint32_t a = topo->ports[topo->cables[i].ends[0]].node;
		uint32_t b = topo->ports[topo->cables[i].ends[1]].node;

		if (!topo->cables[i].down && w->levels[a] == w->levels[b])
			return wf_fail(
				err, EINVAL,
				"Slurm's files hold only trees, and the cable between %s and %s leads neither up nor down; export DOT",
				wf_node_name(topo, a).s,
				wf_node_name(topo, b).s);
	}
	return 0;
}

static int check_width(struct writer *w, uint32_t parent, uint32_t child,
		       uint32_t width, struct wf_error *err)
{
	const struct wf_topo *topo = w->export->topo;
	bool host = wf_is_host(topo, child);

	if (!host && !w->width)
		w->width = width;
	if (w->export->wiring_only || width == (host ? 1 : w->width))
		return 0;
	return wf_fail(
		err, EINVAL,
		"Slurm's files do not count cables, and %s has %u to %s where %u would be read; " WF_EXPORT_ADVICE,
		wf_node_name(topo, child).s, width,
		wf_node_name(topo, parent).s, host ? 1 : w->width);
}

/* A name as a hostlist sees it: a prefix and a number. */
struct parts {
	struct wf_name name;
	int start;
	int end;
	unsigned long number;
};

static struct parts parts_of(const struct wf_topo *topo, uint32_t node)
{
	struct parts p = { .name = wf_node_name(topo, node) };

	p.start = p.end = strlen(p.name.s);
	while (p.start && p.end - p.start < MAX_DIGITS &&
	       isdigit((unsigned char)p.name.s[p.start - 1]))
		p.start--;
	p.number = strtoul(p.name.s + p.start, NULL, 10);
	return p;
}

static bool is_nth_after(const struct parts *first, uint32_t n,
			 const char *name)
{
	struct wf_name expected;

	snprintf(expected.s, sizeof(expected.s), "%.*s%0*lu", first->start,
		 first->name.s, first->end - first->start, first->number + n);
	return first->start < first->end && !strcmp(expected.s, name);
}

static void write_hostlist(const struct wf_export *export,
			   const uint32_t *nodes, uint32_t count)
{
	uint32_t i, run;

	for (i = 0; i < count; i += run) {
		struct parts first = parts_of(export->topo, nodes[i]);

		for (run = 1; i + run < count; run++)
			if (!is_nth_after(&first, run,
					  wf_node_name(export->topo,
						       nodes[i + run])
						  .s))
				break;
		if (i)
			fputc(',', export->out);
		if (run == 1)
			fputs(first.name.s, export->out);
		else
			fprintf(export->out, "%.*s[%s-%0*lu]", first.start,
				first.name.s, first.name.s + first.start,
				first.end - first.start,
				first.number + run - 1);
	}
}

static int compare_nodes(const void *a, const void *b)
{
	return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

static int write_switch(struct writer *w, uint32_t node, struct wf_error *err)
{
	const struct wf_topo *topo = w->export->topo;
	uint32_t children[WF_MAX_NODE_PORTS], nr_cables = 0, count = 0, id, i,
					      next;
	struct wf_name name = wf_node_name(topo, node);
	int ret = 0;

	if (strlen(name.s) > MAX_SWITCH_NAME_BYTES)
		return wf_fail(
			err, EINVAL,
			"Slurm has switch names of up to %u bytes, and %s is longer; export DOT",
			MAX_SWITCH_NAME_BYTES, name.s);
	wf_for_each_port(topo, node, id)
		if (wf_port_is_live(topo, id) &&
		    w->levels[wf_peer_node(topo, id)] < w->levels[node])
			children[nr_cables++] = wf_peer_node(topo, id);
	qsort(children, nr_cables, sizeof(*children), compare_nodes);
	for (i = 0; i < nr_cables && !ret; i = next) {
		for (next = i;
		     next < nr_cables && children[next] == children[i];)
			next++;
		ret = check_width(w, node, children[i], next - i, err);
		children[count++] = children[i];
	}
	fprintf(w->export->out, "SwitchName=%s %s=", name.s,
		w->levels[node] == 1 ? "Nodes" : "Switches");
	write_hostlist(w->export, children, count);
	fputc('\n', w->export->out);
	return ret;
}

static int write_tree(struct writer *w, struct wf_error *err)
{
	struct wf_export *export = w->export;
	uint32_t i;
	int ret;

	find_levels(w);
	ret = check_levels(w, err);
	ret = ret   ?:
		      wf_export_without_rates(
			      export, "Slurm's files have no rates", err);
	ret = ret   ?:
		      wf_export_without_delays(
			      export, "Slurm's files have no delays", err);
	for (i = export->topo->nr_hosts; i < w->nr_live && !ret; i++)
		ret = write_switch(w, w->order[i], err);
	if (w->width > 1 && !export->wiring_only)
		wf_error_append(&export->options, " --uplinks %u", w->width);
	return ret;
}

int wf_export_slurm(struct wf_export *export, struct wf_error *err)
{
	struct writer w = {
		.export = export,
		.levels = calloc(wf_nr_nodes(export->topo), sizeof(*w.levels)),
		.order = calloc(wf_nr_nodes(export->topo), sizeof(*w.order)),
	};
	int ret = w.levels && w.order ? write_tree(&w, err) : wf_no_memory(err);

	free(w.order);
	free(w.levels);
	return ret;
}
