// SPDX-License-Identifier: MIT
/*
 * "{a b} -- {c d}" is four edges, so a small DOT file can stand for billions.
 * cgraph cannot be stopped once it has begun, hence this estimate beforehand.
 */
#include <ctype.h>
#include <string.h>

#include "base/util.h"
#include "topo/import/steps.h"

#define MAX_DEPTH 64U

/* The text between two braces. */
struct group {
	uint64_t nr_names;
	uint64_t operand; /* names in the last one */
	uint64_t tails; /* names before an edge's operator, until its heads come */
};

static const char *skip_past(const char *text, const char *end)
{
	const char *found = strstr(text, end);

	return found ? found + strlen(end) : strchr(text, '\0');
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '.' || c & 0x80;
}

static const char *skip_name(const char *text)
{
	if (*text != '"') {
		while (is_in_name(*text))
			text++;
		return text;
	}
	for (text++; *text && *text != '"'; text++)
		text += *text == '\\' && text[1];
	return text + !!*text;
}

/* Returns the edges that it ends. */
static uint64_t take_operand(struct group *group, uint64_t nr_names)
{
	uint64_t nr_edges = group->tails * nr_names;

	group->nr_names += nr_names;
	group->operand = nr_names;
	group->tails = 0;
	return nr_edges;
}

bool wf_dot_is_too_large(const char *text)
{
	struct group groups[MAX_DEPTH] = {}, *group = groups;
	bool in_attributes = false, names_subgraph = false;
	uint64_t nr_edges = 0;

	while (*text && nr_edges <= WF_MAX_DRAFT_CABLES) {
		const char *at = text++;

		if (*at == '#' || (*at == '/' && *text == '/')) {
			text = skip_past(text, "\n");
		} else if (*at == '/' && *text == '*') {
			text = skip_past(text + 1, "*/");
		} else if (*at == '"' || is_in_name(*at)) {
			text = skip_name(at);
			names_subgraph |=
				text - at == strlen("subgraph") &&
				!strncasecmp(at, "subgraph", text - at);
			if (!in_attributes && !names_subgraph)
				nr_edges += take_operand(group, 1);
		} else if (*at == '[' || *at == ']') {
			in_attributes = *at == '[';
		} else if (*at == '-' && (*text == '-' || *text == '>')) {
			group->tails = group->operand;
		} else if (*at == '{' && group + 1 < groups + MAX_DEPTH) {
			*++group = (struct group){};
			names_subgraph = false;
		} else if (*at == '}' && group > groups) {
			group--;
			nr_edges += take_operand(group, group[1].nr_names);
		}
	}
	return nr_edges > WF_MAX_DRAFT_CABLES;
}
