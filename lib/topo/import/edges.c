// SPDX-License-Identifier: MIT
/*
 * A plain list of cables, and of roles where names do not tell them:
 *
 *	NODE[:PORT] NODE[:PORT] [RATE] [DELAY]
 *	hosts: NAME...
 *	switches: NAME...
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "topo/import/hostlist.h"
#include "topo/import/steps.h"

#define SEPARATORS " \t,;|"
#define CABLE_LINE "a cable is NODE[:PORT] NODE[:PORT] [RATE] [DELAY]"

struct reader {
	struct wf_draft *draft;
	struct wf_index last_lines; /* on which each name is a cable's end */
	unsigned int nr_lines; /* that have words */
	enum wf_role role; /* of the names that are being listed */
};

struct ends {
	char *names[2];
	char *ports[2];
};

/* Passes over empty cells, and the arrows that people draw between nodes. */
static char *next_word(char **line)
{
	char *word;

	do
		word = wf_next_word(line, SEPARATORS);
	while (word && !word[strspn(word, "<->")]);
	return word;
}

/* Returns how many of the two the line has. */
static unsigned int cut_ends(char **line, struct ends *ends)
{
	unsigned int end;

	if (!strncmp(*line, "//", 2) || **line == '%')
		return 0;
	for (end = 0; end < 2 && (ends->names[end] = next_word(line)); end++) {
		ends->ports[end] = strrchr(ends->names[end], ':');
		if (ends->ports[end])
			*ends->ports[end]++ = '\0';
	}
	return end;
}

static enum wf_role cut_role(char **line)
{
	size_t len = strcspn(*line, ":");
	enum wf_role role = WF_ROLE_UNKNOWN;

	if (!strncasecmp(*line, "hosts:", len + 1))
		role = WF_ROLE_HOST;
	else if (!strncasecmp(*line, "switches:", len + 1))
		role = WF_ROLE_SWITCH;
	if (role)
		*line += len + 1;
	return role;
}

static int survey_line(void *ctx, char *line, struct wf_error *err)
{
	struct reader *r = ctx;
	unsigned int count, end;
	struct ends ends;

	count = cut_role(&line) ? 0 : cut_ends(&line, &ends);
	r->nr_lines += count > 0;
	for (end = 0; end < count; end++) {
		uint32_t *slot = wf_index_slot(&r->last_lines, ends.names[end]);

		if (!slot)
			return wf_no_memory(err);
		*slot = r->draft->line;
	}
	return 0;
}

/*
 * Any two words could be a cable. But the first cable of a fabric shares a node
 * with a later one, and a title or a row of column heads does not.
 */
static bool is_title(struct reader *r, const struct ends *ends,
		     unsigned int count)
{
	unsigned int end, nr_numbered = 0;

	if (r->draft->nr_cables || !--r->nr_lines)
		return false;
	for (end = 0; end < count; end++) {
		if (wf_index_find(&r->last_lines, ends->names[end]) >
		    r->draft->line)
			return false;
		nr_numbered += !!strpbrk(ends->names[end], "0123456789");
	}
	if (count == 2 && nr_numbered < 2 && !r->draft->nr_cables)
		wf_draft_warn(r->draft, r->draft->line,
			      "taking '%s %s' for a heading, not a cable",
			      ends->names[0], ends->names[1]);
	return nr_numbered < 2;
}

static int take_figure(const char *text, struct wf_draft_cable *cable,
		       struct wf_error *err)
{
	uint64_t delay_ps;

	if (!strcmp(text, "{}")) /* NetworkX's empty attributes */
		return 0;
	if (cable->delay_ps == WF_NO_DELAY &&
	    !wf_parse_time(text, &delay_ps, err))
		return wf_draft_set_delay(cable, delay_ps, err);
	if (cable->rate_bps || !isdigit((unsigned char)text[*text == '.']))
		return wf_fail(err, EINVAL,
			       "unexpected '%s'; " CABLE_LINE
			       ", as in h0 s0 100Gbit 5ns",
			       text);
	return wf_draft_parse_rate(cable, text, err);
}

/* A unit may stand apart from its number. */
static int take_figures(char *line, struct wf_draft_cable *cable,
			struct wf_error *err)
{
	const char *word = next_word(&line), *next;
	struct wf_name text;
	int ret = 0;

	for (; word && !ret; word = next) {
		bool apart;

		next = next_word(&line);
		apart = next && !word[strspn(word, "0123456789.")] &&
			!isdigit((unsigned char)*next);
		snprintf(text.s, sizeof(text.s), "%s%s", word,
			 apart ? next : "");
		if (apart)
			next = next_word(&line);
		ret = take_figure(text.s, cable, err);
	}
	return ret;
}

static int take_role(void *ctx, const char *name, struct wf_error *err)
{
	struct reader *r = ctx;
	uint32_t node;
	int ret;

	/* This also bounds the work that a range in brackets can make. */
	if (wf_index_find(&r->last_lines, name) == WF_NONE)
		return wf_fail(err, EINVAL,
			       "'%s' is listed here, but has no cable", name);
	ret = wf_draft_node(r->draft, name, &node, err);
	if (ret)
		return ret;
	if (r->draft->nodes[node].role)
		return wf_fail(err, EINVAL, "'%s' is listed twice", name);
	r->draft->nodes[node].role = r->role;
	return 0;
}

static int take_roles(struct reader *r, char *line, struct wf_error *err)
{
	struct wf_hostlist_sink sink = { take_role, r };
	const char *list;
	int ret = 0;

	while (!ret && (list = wf_next_word(&line, " \t;|")))
		ret = wf_hostlist_expand(list, &sink, err);
	return ret;
}

static int take_line(void *ctx, char *line, struct wf_error *err)
{
	struct reader *r = ctx;
	struct wf_draft *draft = r->draft;
	struct wf_draft_cable cable = wf_draft_cable(draft, WF_NONE, WF_NONE);
	unsigned int count, end;
	struct ends ends;
	int ret = 0;

	r->role = cut_role(&line);
	if (r->role)
		return take_roles(r, line, err);
	count = cut_ends(&line, &ends);
	if (!count || is_title(r, &ends, count))
		return 0;
	if (count < 2)
		return wf_fail(err, EINVAL, "'%.60s' has no peer; " CABLE_LINE,
			       ends.names[0]);
	for (end = 0; end < 2 && !ret; end++) {
		ret = wf_draft_node(draft, ends.names[end], &cable.node[end],
				    err);
		if (!ret && ends.ports[end])
			ret = wf_draft_set_port(draft, &cable, end,
						ends.ports[end], err);
	}
	return ret				       ?:
		       take_figures(line, &cable, err) ?:
		       wf_draft_add_cable(draft, &cable, err);
}

/* Reading cuts the text up, so the first of the two passes gets a copy. */
static int survey(struct reader *r, struct wf_error *err)
{
	char *text = r->draft->text;
	int ret;

	r->draft->text = strdup(text);
	ret = r->draft->text ?
		      wf_draft_each_line(r->draft, survey_line, r, err) :
		      wf_no_memory(err);
	free(r->draft->text);
	r->draft->text = text;
	return ret;
}

int wf_read_edges(struct wf_draft *draft, struct wf_error *err)
{
	struct reader r = { .draft = draft };
	uint32_t nr_listed;
	int ret;

	draft->is_plain_graph = true;
	ret = survey(&r, err) ?: wf_draft_each_line(draft, take_line, &r, err);
	wf_index_uninit(&r.last_lines);
	if (!ret && !draft->nr_cables)
		ret = wf_fail(err, EINVAL, "no cables");
	/* This is also where a file of no known format ends up. */
	if (ret == -EINVAL && !draft->nr_cables)
		wf_error_append(
			err,
			" (read as an edge list, since it is not ibnetdiscover, ibsim, Slurm, anynet, DOT or SimGrid)");
	if (ret)
		return ret;

	nr_listed = draft->nr_cables;
	wf_draft_pair_ends(draft, WF_REPEATS_ARE_PARALLEL);
	if (draft->nr_cables < nr_listed && 2 * draft->nr_cables > nr_listed)
		wf_draft_warn(
			draft, 0,
			"some cables (%u) are listed from both ends, and count once; for parallel cables, repeat a line as it is",
			nr_listed - draft->nr_cables);
	return 0;
}
