// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "daemon/fabd.h"
#include "daemon/timeline.h"

static bool before(const struct moment *a, const struct moment *b)
{
	return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

void timeline_insert(struct timeline *timeline, struct moment new)
{
	size_t at = timeline->count++;

	if (at == timeline->room) {
		timeline->room = 2 * at + 64;
		timeline->heap = must_have(reallocarray(
			timeline->heap, timeline->room, sizeof(new)));
	}
	for (; at && before(&new, &timeline->heap[(at - 1) / 2]);
	     at = (at - 1) / 2)
		timeline->heap[at] = timeline->heap[(at - 1) / 2];
	timeline->heap[at] = new;
}

void timeline_add(struct timeline *timeline, uint64_t time, void *item,
		  uint32_t detail)
{
	timeline_insert(timeline,
			(struct moment){ time, timeline->next_serial++, item,
					 detail });
}

struct moment timeline_take(struct timeline *timeline)
{
	struct moment *heap = timeline->heap;
	struct moment first = heap[0], last = heap[--timeline->count];
	size_t at = 0, child;

	for (; (child = 2 * at + 1) < timeline->count; at = child) {
		if (child + 1 < timeline->count &&
		    before(&heap[child + 1], &heap[child]))
			child++;
		if (!before(&heap[child], &last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return first;
}
