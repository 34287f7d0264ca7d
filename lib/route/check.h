/* SPDX-License-Identifier: MIT */
#ifndef WF_CHECK_H
#define WF_CHECK_H

#include "route/route.h"

/* -EDEADLK, with the number needed, if classes would have to share VCs. */
int wf_routing_check_vcs(const struct wf_routing *routing,
			 struct wf_error *err);

/*
 * The whole check, whose time grows with nodes times hosts. It fails with
 * -EDEADLK and the cycle if channels can wait on each other in a circle, or with
 * -EDEADLK and the entry if one breaks the rules for detours and escapes.
 * Otherwise it fails with -EHOSTUNREACH and a pair if some live host cannot
 * reach another; such a routing is still safe to run.
 */
int wf_routing_check(const struct wf_routing *routing, struct wf_error *err);

/* The whole check where that is quick; else only of the VCs and partitions. */
int wf_routing_check_in_time(const struct wf_routing *routing,
			     struct wf_error *err);

/*
 * Gives @routing its table and checks that, in one pass. The table is there
 * after -EHOSTUNREACH too.
 */
int wf_routing_compile(struct wf_routing *routing, struct wf_error *err);

#endif
