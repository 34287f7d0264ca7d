// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/curve.h"

#define NO_POINTS "none"

static int add_point(struct wf_curve *curve, char *text, struct wf_error *err)
{
	struct wf_point *point = &curve->points[curve->nr_points];
	const char *size = wf_trim(strsep(&text, ":"));

	if (!text)
		return wf_fail(
			err, EINVAL,
			"'%s' is not SIZE:TIME; write a list such as 256B:300ns,64KiB:2us, or " NO_POINTS,
			size);
	if (curve->nr_points == WF_MAX_POINTS)
		return wf_fail(err, EINVAL, "more than the limit of %u sizes",
			       WF_MAX_POINTS);
	if (wf_parse_bytes(size, &point->bytes, err) ||
	    wf_parse_time(wf_trim(text), &point->time_ps, err))
		return -EINVAL;
	if (point->bytes <= (curve->nr_points ? point[-1].bytes : 0))
		return wf_fail(err, EINVAL,
			       "'%s' is out of order; sizes must rise from 1B",
			       size);
	if (point->time_ps > 10 * WF_PS_PER_S)
		return wf_fail(err, EINVAL, "'%s' is not from 0 to 10s", text);
	curve->nr_points++;
	return 0;
}

int wf_parse_curve(const char *text, struct wf_curve *curve,
		   struct wf_error *err)
{
	char *copy, *rest;
	int ret = 0;

	*curve = (struct wf_curve){};
	if (!strcasecmp(text, NO_POINTS))
		return 0;
	copy = rest = strdup(text);
	if (!copy)
		return wf_no_memory(err);
	while (rest && !ret)
		ret = add_point(curve, strsep(&rest, ","), err);
	free(copy);
	return ret;
}

struct wf_curve_text wf_spell_curve(const struct wf_curve *curve)
{
	struct wf_curve_text text = { NO_POINTS };
	size_t i, len = 0;

	for (i = 0; i < curve->nr_points; i++)
		len += snprintf(text.s + len, sizeof(text.s) - len, "%s%s:%s",
				i ? "," : "",
				wf_spell_bytes(curve->points[i].bytes).s,
				wf_spell_time(curve->points[i].time_ps).s);
	return text;
}
