/* SPDX-License-Identifier: MIT */
#ifndef FABD_RELAY_H
#define FABD_RELAY_H

#include "daemon/fabd.h"

/* Gives frames their wall times on the slowed clock, for the module and TAP. */

#define EVERY_HOST UINT32_MAX

struct relay;

/* Embedded in what the way in keeps of a frame. */
struct frame {
	uint64_t sent_ns;
	uint32_t src;
	uint32_t dst; /* a host, or EVERY_HOST but the source */
	uint32_t bytes; /* of payload */
	bool takes_bandwidth;

	/* The relay's own. */
	uint32_t nr_undecided; /* receivers, and one for a broadcast itself */
	struct relay *relay;
	struct transfer transfer;
};

struct relay_ops {
	/* At most once, and before the last receiver is decided. */
	void (*leave)(struct relay *relay, struct frame *frame,
		      uint64_t time_ns);
	/* Once per receiver; at WF_NEVER if there is no route. */
	void (*arrive)(struct relay *relay, struct frame *frame, uint32_t host,
		       uint64_t time_ns);
	/* The relay has no more to say of this frame. */
	void (*finish)(struct relay *relay, struct frame *frame);
};

struct relay {
	struct fabd *fabd;
	const struct relay_ops *ops;

	/* One moment on both clocks, and their rates since. */
	uint64_t base_ns;
	uint64_t base_ps;
	double ns_per_ps;
	uint64_t rewound_ns; /* the model time before the last rewind */
	/* The host cost in wall time, less what the machine spends by itself. */
	uint64_t host_ns;

	uint64_t nr_frames; /* unfinished */
	uint64_t acks;
	uint64_t flight_ns; /* summed over messages, as the model wants them */
};

void relay_init(struct relay *relay, struct fabd *fabd,
		const struct relay_ops *ops);
/* Takes up the site's pace. */
void relay_update(struct relay *relay);

void relay_submit(struct relay *relay, struct frame *frame);
/* No frame that is still to be submitted was sent before @now_ns. */
struct wake relay_advance(struct relay *relay, uint64_t now_ns);

void relay_add_stats(const struct relay *relay, json_t *stats);

/* For broadcast.c. A time of WF_NEVER means that there is no route. */
void relay_left(struct frame *frame, uint64_t time_ps);
void relay_decide(struct frame *frame, uint32_t host, uint64_t time_ps);
void relay_put(struct frame *frame);

/* Decides every receiver, and then puts the frame. */
void broadcast_start(struct frame *frame, uint64_t time_ps);

#endif
