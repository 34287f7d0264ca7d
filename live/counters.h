/* SPDX-License-Identifier: MIT */
#ifndef WF_COUNTERS_H
#define WF_COUNTERS_H

#include <jansson.h>

#include "live/site.h"

/*
 * Adds what the kernel counts, in the module and in the hosts' network stacks.
 * Leaves the caller in one of the site's namespaces.
 */
int wf_counters_add(const struct wf_site *site, json_t *stats,
		    struct wf_error *err);

#endif
