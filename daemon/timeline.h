/* SPDX-License-Identifier: MIT */
#ifndef FABD_TIMELINE_H
#define FABD_TIMELINE_H

#include "engine/engine.h"

struct moment {
	uint64_t time;
	uint64_t serial;
	void *item;
	uint32_t detail;
};

/* Things to do, by time and then by order of adding. All zeroes is empty. */
struct timeline {
	struct moment *heap;
	size_t count;
	size_t room;
	uint64_t next_serial;
};

void timeline_add(struct timeline *timeline, uint64_t time, void *item,
		  uint32_t detail);
/* With a serial of the caller's own, to break ties by. */
void timeline_insert(struct timeline *timeline, struct moment new);
struct moment timeline_take(struct timeline *timeline);

static inline uint64_t timeline_next(const struct timeline *timeline)
{
	return timeline->count ? timeline->heap[0].time : WF_NEVER;
}

#endif
