// SPDX-License-Identifier: MIT
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "topo/import/hostlist.h"

#define MAX_DIGITS 18

struct expander {
	const char *list;
	const struct wf_hostlist_sink *sink;
	char name[256];
};

static int malformed(const struct expander *e, const char *cause,
		     struct wf_error *err)
{
	return wf_fail(err, EINVAL,
		       "'%.80s' %s; write a list such as n[001-004,009],login",
		       e->list, cause);
}

/* Returns the number of digits, or 0 if they make no number. */
static int read_number(const char **text, unsigned long long *number)
{
	size_t len;

	*text += strspn(*text, " \t");
	len = strspn(*text, "0123456789");
	*number = strtoull(*text, NULL, 10);
	*text += len + strspn(*text + len, " \t");
	return len > MAX_DIGITS ? 0 : len;
}

/* Expands the rest of one item, after the @len characters already in name[]. */
static int expand(struct expander *e, size_t len, const char *text,
		  struct wf_error *err)
{
	size_t plain = strcspn(text, "[],");
	unsigned long long from, to;
	const char *close;
	int width, ret = 0;

	if (len + plain + MAX_DIGITS >= sizeof(e->name))
		return malformed(e, "makes too long a name", err);
	memcpy(e->name + len, text, plain);
	len += plain;
	text += plain;
	e->name[len] = '\0';
	if (!*text || *text == ',')
		return len ? e->sink->take(e->sink->ctx, e->name, err) : 0;
	close = strchr(text, ']');
	if (!close || close == text)
		return malformed(e, "has an unmatched bracket", err);

	while (text != close && !ret) {
		bool sound;

		text++;
		width = read_number(&text, &from);
		sound = width;
		to = from;
		if (*text == '-') {
			text++;
			sound &= !!read_number(&text, &to);
		}
		if (!sound || (*text != ',' && text != close))
			return malformed(
				e,
				"has something other than numbers in brackets",
				err);
		if (from > to)
			return malformed(e, "has a range that runs backwards",
					 err);
		for (; from <= to && !ret; from++)
			ret = expand(e,
				     len + sprintf(e->name + len, "%0*llu",
						   width, from),
				     close + 1, err);
	}
	return ret;
}

int wf_hostlist_expand(const char *list, const struct wf_hostlist_sink *sink,
		       struct wf_error *err)
{
	struct expander e = { .list = list, .sink = sink };
	int ret = expand(&e, 0, list, err);
	bool in_brackets = false;

	for (; *list && !ret; list++) {
		if (*list == '[' || *list == ']')
			in_brackets = *list == '[';
		else if (*list == ',' && !in_brackets)
			ret = expand(&e, 0, list + 1, err);
	}
	return ret;
}
