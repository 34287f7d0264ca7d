/* SPDX-License-Identifier: MIT */
#ifndef PROVIDER_BERTH_H
#define PROVIDER_BERTH_H

#include <pthread.h>

#include "live/timekeeper.h"
#include "live/virtual.h"

#define NEVER UINT64_MAX

/* This process's place in the harbour. One lock covers the whole provider. */
struct self {
	pthread_mutex_t lock;
	const struct wf_preload *preload;
	struct wf_harbour *harbour;
	struct wf_berth *berth;
	uint32_t id;
	uint64_t start_ps;
};

extern struct self self;

/* For what leaves no way to go on without wrong results. */
_Noreturn void die(const char *fmt, ...) __attribute__((format(printf, 1, 2)));

static inline void *must_have(void *pointer)
{
	if (!pointer)
		die("out of memory");
	return pointer;
}

void berth_join(void);

/* Promises to send nothing before @clock_ps. */
void berth_publish(uint64_t clock_ps);
void berth_ring_daemon(void);

/* When the next command's place in the queue came free; NEVER if it has not. */
uint64_t berth_queue_free_ps(void);
void berth_post(const struct wf_command *command);

/* The event that is @ahead places behind the next one, or NULL. */
const struct wf_rank_event *berth_event(uint32_t ahead);
void berth_take_event(void);
/* Every earlier event is in the inbox. To be read before the inbox. */
uint64_t berth_known_ps(void);

/* Drops the lock meanwhile. The first @seen events do not end the wait. */
void berth_park(struct wf_wait wait, uint32_t seen);
/* Ends the wait of whichever thread is parked. */
void berth_unpark(void);
/* A short wait in wall time, without the lock. */
void berth_idle(unsigned int microseconds);

#endif
