// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "engine/calendar.h"

#define NR_WORDS (WF_WHEEL_TICKS / 64)

static void free_chunks(struct wf_event **list)
{
	while (*list)
		free(wf_chunk_of(wf_chunk_pop(list)));
}

void wf_calendar_uninit(struct wf_calendar *cal)
{
	unsigned int i, kind;

	for (i = 0; i < WF_WHEEL_TICKS; i++)
		for (kind = 0; kind < WF_EV_KINDS; kind++)
			free_chunks(&cal->slots[i].ends[kind]);
	free_chunks(&cal->free_end);
	free(cal->far);
}

void wf_calendar_reset(struct wf_calendar *cal, unsigned int shift,
		       uint64_t time_ps)
{
	wf_calendar_uninit(cal);
	memset(cal, 0, sizeof(*cal));
	cal->shift = shift;
	wf_calendar_seek(cal, time_ps);
}

static bool on_wheel(const struct wf_calendar *cal, uint64_t time_ps)
{
	return (time_ps - cal->tick_ps) >> cal->shift < WF_WHEEL_TICKS;
}

static void push_far(struct wf_calendar *cal, struct wf_far_event event)
{
	size_t i;

	if (cal->nr_far == cal->far_room) {
		size_t room = 2 * cal->far_room + 64;
		void *far = reallocarray(cal->far, room, sizeof(event));

		if (!far) {
			cal->failed = true;
			return;
		}
		cal->far = far;
		cal->far_room = room;
	}
	for (i = cal->nr_far++;
	     i && cal->far[(i - 1) / 2].time_ps > event.time_ps;
	     i = (i - 1) / 2)
		cal->far[i] = cal->far[(i - 1) / 2];
	cal->far[i] = event;
}

static struct wf_far_event pop_far(struct wf_calendar *cal)
{
	struct wf_far_event *far = cal->far;
	struct wf_far_event first = far[0], last = far[--cal->nr_far];
	size_t i, child;

	for (i = 0; (child = 2 * i + 1) < cal->nr_far; i = child) {
		child += far[child + 1].time_ps < far[child].time_ps;
		if (far[child].time_ps >= last.time_ps)
			break;
		far[i] = far[child];
	}
	far[i] = last;
	return first;
}

void wf_calendar_post_slowly(struct wf_calendar *cal, enum wf_event_kind kind,
			     uint64_t time_ps, uint32_t id, uint16_t count)
{
	uint32_t index = wf_slot_index(cal, time_ps);
	struct wf_event **end = &cal->slots[index].ends[kind];

	if (!on_wheel(cal, time_ps)) {
		push_far(cal,
			 (struct wf_far_event){ time_ps, id, count, kind });
		return;
	}
	if (!((uintptr_t)*end % WF_CHUNK_BYTES)) {
		struct wf_chunk *chunk =
			cal->free_end ?
				wf_chunk_of(wf_chunk_pop(&cal->free_end)) :
				aligned_alloc(WF_CHUNK_BYTES, WF_CHUNK_BYTES);

		if (!chunk) {
			cal->failed = true;
			return;
		}
		chunk->previous_end = *end;
		*end = chunk->events;
		cal->used[index / 64] |= 1ULL << index % 64;
	}
	*(*end)++ = (struct wf_event){ id, count,
				       time_ps & (wf_tick_length_ps(cal) - 1) };
}

uint64_t wf_calendar_next_ps(const struct wf_calendar *cal)
{
	uint32_t first = wf_slot_index(cal, cal->tick_ps);
	uint32_t word = first / 64, last = word + NR_WORDS;
	uint64_t bits = cal->used[word] & (~0ULL << first % 64);

	while (!bits && word < last)
		bits = cal->used[++word % NR_WORDS];
	if (bits) {
		uint64_t ticks = word * 64 + __builtin_ctzll(bits) - first;

		return cal->tick_ps + (ticks << cal->shift);
	}
	if (cal->nr_far)
		return cal->far[0].time_ps & -wf_tick_length_ps(cal);
	return UINT64_MAX;
}

void wf_calendar_seek(struct wf_calendar *cal, uint64_t time_ps)
{
	cal->tick_ps = time_ps & -wf_tick_length_ps(cal);
	while (cal->nr_far && on_wheel(cal, cal->far[0].time_ps)) {
		struct wf_far_event event = pop_far(cal);

		wf_calendar_post_slowly(cal, event.kind, event.time_ps,
					event.id, event.count);
	}
}
