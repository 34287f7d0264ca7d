// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "daemon/agenda.h"
#include "daemon/fabd.h"

static bool before(const struct moment *a, const struct moment *b)
{
	return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

void agenda_insert(struct agenda *agenda, struct moment new)
{
	size_t at = agenda->count++;

	if (at == agenda->room) {
		agenda->room = 2 * at + 64;
		agenda->heap = must_have(
			reallocarray(agenda->heap, agenda->room, sizeof(new)));
	}
	for (; at && before(&new, &agenda->heap[(at - 1) / 2]);
	     at = (at - 1) / 2)
		agenda->heap[at] = agenda->heap[(at - 1) / 2];
	agenda->heap[at] = new;
}

void agenda_add(struct agenda *agenda, uint64_t time, void *item,
		uint32_t detail)
{
	agenda_insert(agenda, (struct moment){ time, agenda->next_serial++,
					       item, detail });
}

struct moment agenda_take(struct agenda *agenda)
{
	struct moment *heap = agenda->heap;
	struct moment first = heap[0], last = heap[--agenda->count];
	size_t at = 0, child;

	for (; (child = 2 * at + 1) < agenda->count; at = child) {
		if (child + 1 < agenda->count &&
		    before(&heap[child + 1], &heap[child]))
			child++;
		if (!before(&heap[child], &last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return first;
}
