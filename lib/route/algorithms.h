/* SPDX-License-Identifier: MIT */
#ifndef WF_ALGORITHMS_H
#define WF_ALGORITHMS_H

#include "route/route.h"

extern const struct wf_algorithm wf_dor;
extern const struct wf_algorithm wf_tree_random;

/* Lists @count ports from @first on, all with @state. Returns @count. */
static inline unsigned int wf_hops_range(struct wf_hop *hops, uint32_t first,
					 unsigned int count, unsigned int state)
{
	unsigned int i;

	for (i = 0; i < count; i++)
		hops[i] = (struct wf_hop){ first + i, state };
	return count;
}

#endif
