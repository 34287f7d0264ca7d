/* SPDX-License-Identifier: MIT */
#ifndef WF_LOCKSTEP_H
#define WF_LOCKSTEP_H

#include "engine/state.h"

/* A byte for each VC, in which counts stay below 128. */
struct wf_step_port {
	uint64_t flits; /* in the buffer that feeds the VC */
	uint64_t credits;
	uint64_t open; /* the top bit of each VC that has a packet */
	uint64_t later; /* all bits of the VCs that come after the last served */
};

/* Counts are known by their offsets in bytes from the first port. */
struct wf_step_lane {
	uint32_t credit_to; /* twice the offset, and 1 more if it is a host's */
	uint32_t countdown; /* flits until the next head or tail */
};

/* What takes effect in one cycle. */
enum {
	WF_STEP_FLITS,
	WF_STEP_CREDITS,
	WF_STEP_HOST_CREDITS,
	WF_STEP_LISTS
};

struct wf_step_list {
	uint32_t *start, *end;
};

/* Ports whose flits take equally long to have their effect. */
enum {
	WF_STEP_INJECT,
	WF_STEP_FORWARD,
	WF_STEP_EJECT,
	WF_STEP_CLASSES
};

#define WF_STEP_CYCLES 64U

struct wf_lockstep {
	struct wf_step_port *ports; /* and then a spare count per channel */
	struct wf_step_lane *lanes;
	uint32_t *flits_to; /* by channel: the count that an arrival raises */
	uint64_t *busy[WF_STEP_CLASSES]; /* bitmaps of ports with open VCs */
	uint32_t nr_words[WF_STEP_CLASSES];
	uint32_t spare_offset;

	uint64_t cycle_ps;
	uint32_t effect_cycles[WF_STEP_CLASSES];
	uint32_t credit_cycles, host_credit_cycles;
	uint32_t nr_cycles; /* a power of two above all of those */
	uint32_t quiet_cycles; /* since the last grant */
	bool running; /* the next cycle is in the calendar */
	uint32_t *list_memory;
	struct wf_step_list lists[WF_STEP_CYCLES][WF_STEP_LISTS];
};

/* Leaves e->lockstep NULL if the fabric is not one for it. */
int wf_lockstep_new(struct wf_engine *e, struct wf_error *err);
void wf_lockstep_del(struct wf_lockstep *step);
void wf_lockstep_cycle(struct wf_engine *e, const struct wf_event *event,
		       const struct wf_event *end);

static inline uint8_t *wf_step_count(const struct wf_lockstep *step,
				     uint32_t offset)
{
	return (uint8_t *)step->ports + offset;
}

static inline uint32_t wf_step_flits_offset(const struct wf_engine *e,
					    uint32_t id)
{
	unsigned int vc = wf_channel_vc(e, id);

	return (id >> e->vc_shift) * sizeof(struct wf_step_port) +
	       (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? vc : 7 - vc);
}

static inline uint32_t wf_step_credits_offset(const struct wf_engine *e,
					      uint32_t id)
{
	return wf_step_flits_offset(e, id) +
	       offsetof(struct wf_step_port, credits);
}

static inline uint64_t wf_step_vc_bit(const struct wf_engine *e, uint32_t id)
{
	return 0x80ULL << 8 * wf_channel_vc(e, id);
}

static inline unsigned int wf_step_class(const struct wf_link *link)
{
	return WF_STEP_FORWARD - link->from_host + wf_link_to_host(link);
}

/* Opens channel @id, for a packet from its holder or else from its host. */
static inline void wf_lockstep_open(struct wf_engine *e, uint32_t id,
				    uint64_t time_ps)
{
	uint32_t port_id = id >> e->vc_shift, in = e->channels[id].holder;
	const struct wf_link *link = e->outputs[port_id].link;
	struct wf_lockstep *step = e->lockstep;

	step->ports[port_id].open |= wf_step_vc_bit(e, id);
	step->busy[wf_step_class(link)][port_id / 64] |= 1ULL << port_id % 64;
	step->lanes[id].countdown = 1;
	if (!link->from_host) {
		uint32_t offset = wf_step_flits_offset(e, id);

		step->lanes[id].credit_to = 2 * wf_step_credits_offset(e, in) +
					    (in < e->nr_host_channels);
		step->flits_to[in] = offset;
		*wf_step_count(step, offset) =
			*wf_step_count(step, step->spare_offset + in);
	}
	if (unlikely(!step->running)) {
		step->running = true;
		wf_post(&e->cal, WF_EV_CYCLE, time_ps, 0);
	}
}

/* A channel's counts, wherever they are kept. */

/* Without what is set aside for a packet that waits to move whole. */
static inline int32_t wf_credits(const struct wf_engine *e, uint32_t id)
{
	const struct wf_channel *out = &e->channels[id];

	if (e->lockstep)
		return *wf_step_count(e->lockstep,
				      wf_step_credits_offset(e, id));
	return out->credits + (out->fresh && out->whole ? out->left - 1 : 0);
}

/* For a channel that ends at a switch. */
static inline uint32_t wf_buffered_flits(const struct wf_engine *e, uint32_t id)
{
	return e->lockstep ?
		       *wf_step_count(e->lockstep, e->lockstep->flits_to[id]) :
		       e->channels[id].flits;
}

/* Those that the port's counter will get only with their tails. */
uint64_t wf_lockstep_uncounted_flits(const struct wf_engine *e,
				     uint32_t port_id);

#endif
