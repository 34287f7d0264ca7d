/* SPDX-License-Identifier: MIT */
#ifndef WF_HOSTLIST_H
#define WF_HOSTLIST_H

#include "base/error.h"

struct wf_hostlist_sink {
	int (*take)(void *ctx, const char *name, struct wf_error *err);
	void *ctx;
};

/*
 * Calls take() for each name in a list such as "login,r[1-2]n[01-04,09]", until
 * it fails. That is also the only bound on the number of names.
 */
int wf_hostlist_expand(const char *list, const struct wf_hostlist_sink *sink,
		       struct wf_error *err);

#endif
