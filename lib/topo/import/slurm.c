// SPDX-License-Identifier: MIT
/* Slurm's topology.conf for the tree plugin, and `scontrol show topology`. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "topo/import/hostlist.h"
#include "topo/import/steps.h"

#define BLANKS " \t"

enum key {
	SWITCH_NAME,
	NODES,
	SWITCHES,
	LINK_SPEED, /* has no unit, and Slurm ignores it too */
	LEVEL,
	NR_KEYS
};

static const char *const keys[NR_KEYS] = {
	"SwitchName", "Nodes", "Switches", "LinkSpeed", "Level",
};

/* Cables run from a child, node[0], to its parent. */
struct reader {
	struct wf_draft *draft;
	struct wf_index defined; /* switches, to their line */
	uint32_t parent;
	enum wf_role child_role;
	uint32_t nr_children;
	uint32_t nr_host_cables;
	uint64_t uplinks; /* per child and parent, unless there is a ratio */
	double ratio; /* of a switch's cables down to those up */
};

static int take_child(void *ctx, const char *name, struct wf_error *err)
{
	struct reader *r = ctx;
	struct wf_draft_cable cable =
		wf_draft_cable(r->draft, WF_NONE, r->parent);

	if (++r->nr_children > WF_MAX_NODE_PORTS)
		return wf_fail(err, EINVAL,
			       "%s has more than the limit of %u cables",
			       r->draft->nodes[r->parent].name,
			       WF_MAX_NODE_PORTS);
	if (r->child_role == WF_ROLE_HOST && ++r->nr_host_cables > WF_MAX_HOSTS)
		return wf_fail(
			err, EINVAL,
			"more than the limit of %u hosts, counting each of their rails",
			WF_MAX_HOSTS);
	return wf_draft_node_as(r->draft, r->child_role, name, &cable.node[0], err) ?:
		       wf_draft_add_cable(r->draft, &cable, err);
}

static int take_children(struct reader *r, enum wf_role role, const char *list,
			 struct wf_error *err)
{
	struct wf_hostlist_sink sink = { take_child, r };

	r->child_role = role;
	if (!list || !strcmp(list, "(null)"))
		return 0;
	return wf_hostlist_expand(list, &sink, err);
}

static int take_switch(struct reader *r, char *const *values,
		       struct wf_error *err)
{
	const char *name = values[SWITCH_NAME];
	uint32_t *line;
	bool lists_all_below;
	int ret;

	if (!name || !*name)
		return wf_fail(err, EINVAL, "no SwitchName=");
	if (strpbrk(name, "[,"))
		return wf_fail(
			err, EINVAL,
			"SwitchName=%s is a list; give each switch a line",
			name);
	line = wf_index_slot(&r->defined, name);
	if (!line)
		return wf_no_memory(err);
	if (*line != WF_NONE)
		return wf_fail(err, EINVAL, "switch %s is already on line %u",
			       name, *line);
	*line = r->draft->line;
	r->nr_children = 0;
	lists_all_below = values[LEVEL] && strcmp(values[LEVEL], "0") != 0;
	ret = wf_draft_node_as(r->draft, WF_ROLE_SWITCH, name, &r->parent, err);
	ret = ret   ?:
		      take_children(r, WF_ROLE_HOST,
				    lists_all_below ? NULL : values[NODES],
				    err);
	return ret ?: take_children(r, WF_ROLE_SWITCH, values[SWITCHES], err);
}

/* Closes the gaps around "=" and within lists, so that blanks part the keys. */
static void close_gaps(char *line)
{
	char *from = line, *to = line;

	for (; *from; from++) {
		size_t gap = strspn(from, BLANKS);
		bool is_key;

		if (gap) {
			from += gap;
			is_key = from[strcspn(from, "=" BLANKS)] == '=' &&
				 *from != '=';
			if (is_key || to == line ||
			    !(strchr("=,[-", to[-1]) || strchr("=,]-", *from)))
				*to++ = ' ';
		}
		*to++ = *from;
		if (!*from)
			return;
	}
	*to = '\0';
}

static int unknown_key(const char *key, struct wf_error *err)
{
	if (!strncasecmp(key, "Block", 5) || !strcasecmp(key, "RingName"))
		return wf_fail(
			err, EINVAL,
			"%s is for Slurm's block or ring plugin, which names no cables; give a file of SwitchName= lines",
			key);
	if (!strcasecmp(key, "Include"))
		return wf_fail(
			err, EINVAL,
			"Include is not followed; give the output of 'scontrol show topology'");
	return wf_fail(
		err, EINVAL,
		"unexpected '%s'; write SwitchName=, Nodes=, Switches= or LinkSpeed=",
		key);
}

static int take_line(void *ctx, char *line, struct wf_error *err)
{
	char *values[NR_KEYS] = {}, *value;
	struct reader *r = ctx;
	bool any = false;

	line = wf_trim(line);
	if (!r->draft->nr_nodes && !strchr(line, '=') &&
	    strncasecmp(line, "Include ", 8) != 0)
		return 0; /* a title */
	close_gaps(line);
	while ((value = wf_next_word(&line, BLANKS))) {
		const char *name = strsep(&value, "=");
		enum key key = 0;

		while (key < NR_KEYS && strcasecmp(name, keys[key]) != 0)
			key++;
		if (key == NR_KEYS || !value)
			return unknown_key(name, err);
		if (values[key])
			return wf_fail(
				err, EINVAL,
				"a second %s=; join the two with a comma, or start a new line",
				keys[key]);
		values[key] = value;
		any = true;
	}
	return any ? take_switch(r, values, err) : 0;
}

/* A backslash continues a line. The newline moves on, to keep the count. */
static void join_lines(char *text)
{
	char *from = text, *to = text;
	size_t owed = 0;

	while (*from) {
		size_t len = strcspn(from, "#\n"), kept = len;
		char *end = strchrnul(from + len, '\n');
		bool more = *end;

		while (kept && strchr(BLANKS, from[kept - 1]))
			kept--;
		memmove(to, from, kept);
		to += kept;
		owed += more;
		if (kept && to[-1] == '\\')
			to--;
		else
			for (; owed; owed--)
				*to++ = '\n';
		from = end + more;
	}
	*to = '\0';
}

static int parse_uplinks(struct reader *r, struct wf_error *err)
{
	const char *text = r->draft->options->uplinks ?: "1";
	char *end;
	double ratio = strtod(text, &end);

	if (!strcasecmp(text, "full"))
		r->ratio = 1;
	else if (!strcmp(end, ":1") && ratio >= 1 && ratio <= WF_MAX_NODE_PORTS)
		r->ratio = ratio;
	else if (wf_parse_count(text, 1, WF_MAX_NODE_PORTS, &r->uplinks, err))
		return wf_fail(
			err, EINVAL,
			"uplinks: '%s' is not a number of cables from 1 to %u, an oversubscription such as 2:1, or full",
			text, WF_MAX_NODE_PORTS);
	return 0;
}

static int check_children(struct reader *r, struct wf_error *err)
{
	struct wf_draft *draft = r->draft;
	uint32_t i;

	for (i = 0; i < draft->nr_nodes; i++) {
		const struct wf_draft_node *node = &draft->nodes[i];

		if (node->role == WF_ROLE_HOST ||
		    wf_index_find(&r->defined, node->id) != WF_NONE)
			continue;
		draft->line = node->line;
		return wf_fail(err, EINVAL, "switch %s has no SwitchName= line",
			       node->id);
	}
	return 0;
}

struct family {
	uint32_t first_uplink;
	uint32_t nr_parents;
	uint32_t nr_waiting; /* children whose cables are yet to be counted */
	uint32_t nr_down;
};

static int compare_children(const void *left, const void *right)
{
	const struct wf_draft_cable *a = left, *b = right;

	return wf_order(a->node[0], b->node[0]) ?:
		       wf_order(a->node[1], b->node[1]);
}

/* Also drops a child that a line names twice. */
static void find_families(struct wf_draft *draft, struct family *families)
{
	struct wf_draft_cable *cables = draft->cables;
	uint32_t i, nr_kept = 0;

	qsort(cables, draft->nr_cables, sizeof(*cables), compare_children);
	for (i = 0; i < draft->nr_cables; i++) {
		if (nr_kept &&
		    !compare_children(&cables[nr_kept - 1], &cables[i]))
			continue;
		if (!families[cables[i].node[0]].nr_parents++)
			families[cables[i].node[0]].first_uplink = nr_kept;
		families[cables[i].node[1]].nr_waiting++;
		cables[nr_kept++] = cables[i];
	}
	draft->nr_cables = nr_kept;
}

static uint32_t width_above(const struct reader *r, uint32_t node,
			    const struct family *family)
{
	if (r->draft->nodes[node].role == WF_ROLE_HOST)
		return 1;
	return r->uplinks ?:
			    max(ceil(family->nr_down / r->ratio /
				     family->nr_parents),
				1.0);
}

static int add_parallel(struct wf_draft *draft, struct wf_draft_cable cable,
			uint32_t width, struct family *parent,
			struct wf_error *err)
{
	int ret = 0;

	draft->line = cable.line;
	parent->nr_down += width;
	if (parent->nr_down > WF_MAX_NODE_PORTS)
		return wf_fail(
			err, EINVAL,
			"%s would have more than the limit of %u cables; give fewer uplinks",
			draft->nodes[cable.node[1]].name, WF_MAX_NODE_PORTS);
	while (--width && !ret)
		ret = wf_draft_add_cable(draft, &cable, err);
	return ret;
}

/* Goes up from the hosts, which also shows whether the file has a loop. */
static int widen_uplinks(struct reader *r, struct family *families,
			 uint32_t *ready, struct wf_error *err)
{
	struct wf_draft *draft = r->draft;
	uint32_t i, head, tail = 0;
	int ret = 0;

	for (i = 0; i < draft->nr_nodes; i++)
		if (!families[i].nr_waiting)
			ready[tail++] = i;
	for (head = 0; head < tail; head++) {
		const struct family *child = &families[ready[head]];

		for (i = 0; i < child->nr_parents && !ret; i++) {
			struct wf_draft_cable cable =
				draft->cables[child->first_uplink + i];
			struct family *parent = &families[cable.node[1]];

			ret = add_parallel(draft, cable,
					   width_above(r, ready[head], child),
					   parent, err);
			if (!--parent->nr_waiting)
				ready[tail++] = cable.node[1];
		}
	}
	for (i = 0; i < draft->nr_nodes && !ret; i++) {
		if (!families[i].nr_waiting)
			continue;
		draft->line = wf_index_find(&r->defined, draft->nodes[i].id);
		return wf_fail(
			err, EINVAL,
			"the switches from %s down form a loop; Switches= lists only those below",
			draft->nodes[i].id);
	}
	if (!ret)
		draft->line = 0;
	return ret;
}

static int count_cables(struct reader *r, struct wf_error *err)
{
	struct wf_draft *draft = r->draft;
	struct family *families;
	uint32_t *ready, i;
	int ret;

	if (!draft->nr_cables)
		return 0;
	for (i = 0; i < draft->nr_cables && !draft->options->uplinks; i++) {
		if (draft->nodes[draft->cables[i].node[0]].role == WF_ROLE_HOST)
			continue;
		wf_draft_warn(
			draft, 0,
			"Slurm's files do not count cables; assuming one from each switch to each parent (see --uplinks)");
		break;
	}
	families = calloc(draft->nr_nodes, sizeof(*families));
	ready = calloc(draft->nr_nodes, sizeof(*ready));
	if (families && ready) {
		find_families(draft, families);
		ret = widen_uplinks(r, families, ready, err);
	} else {
		ret = wf_no_memory(err);
	}
	free(ready);
	free(families);
	return ret;
}

int wf_read_slurm(struct wf_draft *draft, struct wf_error *err)
{
	struct reader r = { .draft = draft };
	int ret;

	join_lines(draft->text);
	ret = parse_uplinks(&r, err);
	ret = ret ?: wf_draft_each_line(draft, take_line, &r, err);
	ret = ret ?: check_children(&r, err);
	ret = ret ?: count_cables(&r, err);
	wf_index_uninit(&r.defined);
	return ret;
}
