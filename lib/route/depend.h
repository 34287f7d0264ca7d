/* SPDX-License-Identifier: MIT */
#ifndef WF_DEPEND_H
#define WF_DEPEND_H

#include "route/reach.h"

/* The channel dependency graph of a routing, gathered address by address. */
struct wf_depend;

int wf_depend_new(struct wf_depend **graph, const struct wf_routing *routing,
		  struct wf_error *err);
void wf_depend_del(struct wf_depend *graph);

/* The entries must keep the rules for detours. */
int wf_depend_add(struct wf_depend *graph, const struct wf_reach *reach,
		  struct wf_error *err);

/* -EDEADLK and a cycle, if there is one. Uses the graph up. */
int wf_depend_find_cycle(struct wf_depend *graph, struct wf_error *err);

#endif
