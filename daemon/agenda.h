/* SPDX-License-Identifier: MIT */
#ifndef FABD_AGENDA_H
#define FABD_AGENDA_H

#include "engine/engine.h"

struct moment {
	uint64_t time;
	uint64_t serial;
	void *item;
	uint32_t detail;
};

/* Things to do, by time and then by order of adding. All zeroes is empty. */
struct agenda {
	struct moment *heap;
	size_t count;
	size_t room;
	uint64_t next_serial;
};

void agenda_add(struct agenda *agenda, uint64_t time, void *item,
		uint32_t detail);
/* With a serial of the caller's own, to break ties by. */
void agenda_insert(struct agenda *agenda, struct moment new);
struct moment agenda_take(struct agenda *agenda);

static inline uint64_t agenda_next(const struct agenda *agenda)
{
	return agenda->count ? agenda->heap[0].time : WF_NEVER;
}

#endif
