/* SPDX-License-Identifier: MIT */
#ifndef WF_LOCKSTEP_H
#define WF_LOCKSTEP_H

#include "engine/state.h"

/* No delay may be this many cycles long. */
#define WF_STEP_CYCLES 64U

/* What takes effect in a cycle. Each has a delay, and a list, of its own. */
enum wf_step_effect {
	/* Lists of channels, whose flits arrive. */
	WF_STEP_INJECTED,
	WF_STEP_FORWARDED,
	/* Lists of counts, for credits. */
	WF_STEP_EJECTED,
	WF_STEP_CREDITS,
	WF_STEP_HOST_CREDITS,
	WF_STEP_EFFECTS,
};

struct wf_step_list {
	uint32_t *items;
	size_t nr;
};

/* What sets a flit apart from one in mid-packet that goes between switches. */
enum {
	WF_STEP_AT_END = 1, /* a head or a tail */
	WF_STEP_FROM_HOST = 2,
	WF_STEP_TO_HOST = 4,
};

struct wf_step_lane {
	uint32_t credit_to; /* the count that the credit for a flit raises */
	uint16_t countdown; /* flits until the next head or tail */
	uint8_t marks;
};

/* A bit for each of 64 channels. */
struct wf_step_word {
	uint64_t open; /* it has a packet */
	uint64_t later; /* it comes after the last that its port served */
};

struct wf_lockstep {
	/* Three arrays by channel, end to end so that one index finds any. */
	uint8_t *flits; /* in the buffer that feeds it */
	uint8_t *credits;
	uint8_t *spare; /* in its own buffer, while that feeds nothing */
	uint32_t nr_channels; /* rounded up to whole words */

	struct wf_step_word *words;
	struct wf_step_lane *lanes;
	uint32_t *flits_to; /* by channel: the count that an arrival raises */

	uint64_t cycle_ps;
	uint32_t delays[WF_STEP_EFFECTS]; /* in cycles */
	uint32_t nr_cycles; /* a power of two above all of them */
	uint32_t quiet_cycles; /* since the last grant */
	bool running; /* the next cycle is in the calendar */
	uint32_t *list_memory;
	struct wf_step_list lists[WF_STEP_CYCLES][WF_STEP_EFFECTS];
};

/* Leaves e->lockstep NULL if the fabric is not one for it. */
int wf_lockstep_new(struct wf_engine *e, struct wf_error *err);
void wf_lockstep_del(struct wf_lockstep *step);
void wf_lockstep_cycle(struct wf_engine *e, const struct wf_event *event,
		       const struct wf_event *end);

/* Those that the port's counter will get only with their tails. */
uint64_t wf_lockstep_uncounted_flits(const struct wf_engine *e,
				     uint32_t port_id);

/* Lets channel @id send its new packet, from buffer @in or from its host. */
static inline void wf_lockstep_open(struct wf_engine *e, uint32_t id,
				    uint32_t in, uint64_t time_ps)
{
	struct wf_lockstep *step = e->lockstep;
	struct wf_step_lane *lane = &step->lanes[id];
	bool from_host = in < e->nr_host_channels;

	step->words[id / 64].open |= 1ULL << id % 64;
	lane->countdown = 1;
	if (in != e->plenty) {
		lane->credit_to = in + step->nr_channels * !from_host;
		lane->marks = (lane->marks & WF_STEP_TO_HOST) |
			      WF_STEP_FROM_HOST * from_host;
		step->flits_to[in] = id;
		step->flits[id] = step->spare[in];
	}
	if (unlikely(!step->running)) {
		step->running = true;
		wf_post(&e->cal, WF_EV_CYCLE, time_ps, 0);
	}
}

/* Without what is set aside for a packet that waits to move whole. */
static inline int32_t wf_credits(const struct wf_engine *e, uint32_t id)
{
	const struct wf_channel *out = &e->channels[id];

	if (e->lockstep)
		return e->lockstep->credits[id];
	return out->credits + (out->fresh && out->whole ? out->left - 1 : 0);
}

/* For a channel that ends at a switch. */
static inline uint32_t wf_buffered_flits(const struct wf_engine *e, uint32_t id)
{
	return e->lockstep ? e->lockstep->flits[e->lockstep->flits_to[id]] :
			     e->channels[id].flits;
}

#endif
