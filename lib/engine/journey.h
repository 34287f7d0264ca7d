/* SPDX-License-Identifier: MIT */
/*
 * Where a traced message's time went. It has arrived when its last flit has, so
 * the journey is that flit's, and its parts add up to the message's time.
 */
#ifndef WF_JOURNEY_H
#define WF_JOURNEY_H

#include "engine/engine.h"

/* All zeroes is empty. */
struct wf_journey {
	struct wf_passing *passings;
	size_t count;
	size_t room;
};

/* From reaching a node, or at the source from the injection, to the next node. */
struct wf_leg {
	uint32_t port_id;
	/*
	 * What the flit takes with nothing in its way: the switch's stages and
	 * the cable, and at the source the message's own flits ahead of it.
	 */
	uint64_t transit_ps;
	uint64_t wait_ps;
};

/* For each call of passed(). Fails only with -ENOMEM. */
int wf_journey_note(struct wf_journey *journey,
		    const struct wf_passing *passing);
void wf_journey_uninit(struct wf_journey *journey);

/*
 * Once @msg has arrived. Returns the number of legs, with *@legs for the caller
 * to free, or -ENOMEM. What they leave of the message's time, it spent at its
 * destination, waiting for the same pair's earlier messages.
 */
int wf_journey_legs(const struct wf_journey *journey,
		    const struct wf_routing *routing,
		    const struct wf_message *msg, struct wf_leg **legs);

#endif
