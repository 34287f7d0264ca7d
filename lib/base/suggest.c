// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/suggest.h"
#include "base/util.h"

#define MAX_LEN 32
/* Shorter words are part of too many names by chance. */
#define MIN_PART_LEN 3

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, replaced or swapped with the next. */
static unsigned int count_edits(const char *a, size_t a_len, const char *b,
				size_t b_len)
{
	unsigned int edits[MAX_LEN + 1][MAX_LEN + 1];
	size_t i, j;

	for (i = 0; i <= a_len; i++) {
		for (j = 0; j <= b_len; j++) {
			unsigned int least;

			if (!i || !j) {
				edits[i][j] = i + j;
				continue;
			}
			least = min(edits[i - 1][j], edits[i][j - 1]) + 1;
			least = min(least, edits[i - 1][j - 1] +
						   !same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) &&
			    same(a[i - 2], b[j - 1]))
				least = min(least, edits[i - 2][j - 2] + 1);
			edits[i][j] = least;
		}
	}
	return edits[a_len][b_len];
}

/* A slip in one letter of three is near, and so is a part of the name. */
static unsigned int cost_of(const char *typed, const char *name)
{
	size_t typed_len, name_len;
	unsigned int edits;

	typed += strspn(typed, "-");
	name += strspn(name, "-");
	typed_len = strcspn(typed, ":=");
	name_len = strcspn(name, ":");
	if (typed_len > MAX_LEN || name_len > MAX_LEN)
		return UINT_MAX;
	edits = count_edits(typed, typed_len, name, name_len);
	if (3 * (size_t)edits <= max(typed_len, name_len) ||
	    (typed_len >= MIN_PART_LEN &&
	     memmem(name, name_len, typed, typed_len)))
		return edits;
	return UINT_MAX;
}

void wf_offer_add(struct wf_offer *offer, const char *name)
{
	unsigned int cost = cost_of(offer->typed, name);

	wf_error_append(&offer->names, " %s", name);
	if (cost == UINT_MAX || (offer->nearest[0] && cost >= offer->cost))
		return;
	offer->cost = cost;
	snprintf(offer->nearest, sizeof(offer->nearest), "%.*s",
		 (int)strcspn(name, ":"), name);
}

void wf_offer_tell(const struct wf_offer *offer, const char *lead,
		   struct wf_error *err)
{
	if (offer->nearest[0])
		wf_error_append(err, " (did you mean '%s'?)", offer->nearest);
	wf_error_append(err, "; %s%s", lead, offer->names.text);
}
