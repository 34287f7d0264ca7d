/* SPDX-License-Identifier: MIT */
#ifndef WF_CURVE_H
#define WF_CURVE_H

#include "base/params.h"
#include "base/units.h"

/* A curve is written "none", or as in "256B:300ns,64KiB:2us". */

struct wf_curve_text {
	char s[WF_MAX_POINTS * sizeof(struct wf_text) * 2];
};

int wf_parse_curve(const char *text, struct wf_curve *curve,
		   struct wf_error *err);
struct wf_curve_text wf_spell_curve(const struct wf_curve *curve);

#endif
