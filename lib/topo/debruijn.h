/* SPDX-License-Identifier: MIT */
#ifndef WF_DEBRUIJN_H
#define WF_DEBRUIJN_H

#include "topo/topo.h"

/*
 * A node is a string of n digits, and its neighbours are the strings that one
 * shift makes of it. Host x hangs on the last port of switch x, where x is the
 * string read as a number. The binary network has the digits 0 and 1. The
 * excess-code network has -1, 0 and 1, which count as 0, 1 and 2 in x.
 */
extern const struct wf_topo_kind wf_debruijn;
extern const struct wf_topo_kind wf_excess;

static inline bool wf_topo_is_debruijn(const struct wf_topo *topo)
{
	return topo->kind == &wf_debruijn || topo->kind == &wf_excess;
}

static inline uint32_t wf_debruijn_base(const struct wf_topo *topo)
{
	return topo->kind == &wf_excess ? 3 : 2;
}

#endif
