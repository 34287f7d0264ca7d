// SPDX-License-Identifier: MIT
/*
 * BookSim's anynet. A line is a router or a node, and then its peers, each
 * perhaps with a latency in cycles:
 *
 *	router 0 node 0 node 1 router 1 15
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "base/util.h"
#include "topo/import/steps.h"

#define SEPARATORS " \t,;"
#define MAX_CYCLES 1000000U

static enum wf_role role_of_type(const char *word)
{
	if (!strcasecmp(word, "router"))
		return WF_ROLE_SWITCH;
	return strcasecmp(word, "node") ? WF_ROLE_UNKNOWN : WF_ROLE_HOST;
}

static int take_node(struct wf_draft *draft, const char *type, char **line,
		     uint32_t *node, struct wf_error *err)
{
	const char *word = wf_next_word(line, SEPARATORS);
	enum wf_role role = role_of_type(type);
	struct wf_text name;
	uint64_t number;

	if (!role)
		return wf_fail(err, EINVAL,
			       "'%s' is neither 'router' nor 'node'", type);
	if (wf_parse_count(word ?: "", 0, UINT32_MAX, &number, err)) {
		wf_error_prefix(err, "the number of a %s", type);
		return -EINVAL;
	}
	snprintf(name.s, sizeof(name.s), "%s%" PRIu64,
		 role == WF_ROLE_HOST ? "node" : "router", number);
	return wf_draft_node_as(draft, role, name.s, node, err);
}

/* BookSim's usual channel takes one cycle, so ours stands for that. */
static int take_latency(const struct wf_draft *draft, const char *word,
			struct wf_draft_cable *cable, struct wf_error *err)
{
	uint64_t cycles;

	if (wf_parse_count(word, 1, MAX_CYCLES, &cycles, err)) {
		wf_error_prefix(err, "latency in cycles");
		return -EINVAL;
	}
	return wf_draft_set_delay(cable, cycles * draft->params->link_delay_ps,
				  err);
}

static int take_line(void *ctx, char *line, struct wf_error *err)
{
	const char *word = wf_next_word(&line, SEPARATORS);
	struct wf_draft *draft = ctx;
	uint32_t head;
	int ret;

	if (!word)
		return 0;
	if (!draft->nr_nodes && !strcasestr(line, "node ") &&
	    !strcasestr(line, "router ") &&
	    !(role_of_type(word) && strpbrk(line, "0123456789")))
		return 0; /* a title */
	ret = take_node(draft, word, &line, &head, err);
	word = wf_next_word(&line, SEPARATORS);
	while (word && !ret) {
		struct wf_draft_cable cable =
			wf_draft_cable(draft, head, WF_NONE);

		if (role_of_type(word) == WF_ROLE_HOST &&
		    draft->nodes[head].role == WF_ROLE_HOST)
			return wf_fail(
				err, EINVAL,
				"%s is joined to a node; its peer must be a router",
				draft->nodes[head].name);
		ret = take_node(draft, word, &line, &cable.node[1], err);
		word = wf_next_word(&line, SEPARATORS);
		if (!ret && word && !isalpha((unsigned char)*word)) {
			ret = take_latency(draft, word, &cable, err);
			word = wf_next_word(&line, SEPARATORS);
		}
		ret = ret ?: wf_draft_add_cable(draft, &cable, err);
	}
	return ret;
}

static int check_attachments(struct wf_draft *draft, struct wf_error *err)
{
	unsigned int *lines = calloc(draft->nr_nodes + 1, sizeof(*lines));
	uint32_t i, host;
	int ret = 0;

	if (!lines)
		return wf_no_memory(err);
	for (i = 0; i < draft->nr_cables && !ret; i++) {
		const struct wf_draft_cable *cable = &draft->cables[i];

		host = cable->node[draft->nodes[cable->node[1]].role ==
				   WF_ROLE_HOST];
		if (draft->nodes[host].role == WF_ROLE_HOST && lines[host]) {
			draft->line = max(lines[host], cable->line);
			ret = wf_fail(
				err, EINVAL,
				"%s already has a router, on line %u; anynet allows one",
				draft->nodes[host].name,
				min(lines[host], cable->line));
		}
		lines[host] = cable->line;
	}
	free(lines);
	return ret;
}

int wf_read_anynet(struct wf_draft *draft, struct wf_error *err)
{
	int ret = wf_draft_each_line(draft, take_line, draft, err);

	if (ret)
		return ret;
	wf_draft_pair_ends(draft, WF_REPEATS_ARE_ONE);
	return check_attachments(draft, err);
}
