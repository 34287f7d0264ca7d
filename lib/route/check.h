/* SPDX-License-Identifier: MIT */
#ifndef WF_CHECK_H
#define WF_CHECK_H

#include "route/route.h"

/* -EDEADLK, with the number needed, if classes would have to share VCs. */
int wf_routing_check_vcs(const struct wf_routing *routing,
			 struct wf_error *err);

/*
 * The whole check, whose time grows with nodes times hosts. It fails with
 * -EDEADLK and the cycle if channels can wait on each other in a circle.
 * Otherwise it fails with -EHOSTUNREACH and a pair if some live host cannot
 * reach another; such a routing is still safe to run.
 */
int wf_routing_check(const struct wf_routing *routing, struct wf_error *err);

#endif
