/* SPDX-License-Identifier: MIT */
#ifndef WF_SUGGEST_H
#define WF_SUGGEST_H

#include "base/error.h"

/*
 * The names that would have done in place of a wrong one, and the nearest of
 * them. Start with { .typed = WORD }.
 */
struct wf_offer {
	const char *typed;
	char nearest[64]; /* "" if none is near */
	unsigned int cost;
	struct wf_error names; /* each after a space */
};

/* Only what stands before a ':' is compared, so @name may be "torus:4x4". */
void wf_offer_add(struct wf_offer *offer, const char *name);

/* Appends " (did you mean 'NEAREST'?); LEAD NAME NAME...". */
void wf_offer_tell(const struct wf_offer *offer, const char *lead,
		   struct wf_error *err);

#endif
