/* SPDX-License-Identifier: MIT */
#ifndef WF_ENGINE_H
#define WF_ENGINE_H

#include "route/route.h"

#define WF_NEVER UINT64_MAX

struct wf_engine;

struct wf_message {
	uint64_t time_ps; /* when the adapter has it; host costs are the caller's */
	uint64_t bytes; /* 0 still takes one flit */
	uint64_t tag; /* the caller's own */
	uint32_t src;
	uint32_t dst;
};

/*
 * Callbacks run inside wf_engine_advance(), no later than the advance that
 * reaches @time_ps and possibly earlier, once nothing can change that time.
 * They may inject messages at @time_ps or later. Each pair's messages arrive
 * in the order of their injection.
 */
struct wf_engine_ops {
	/* The last flit has left the source. May be NULL. */
	void (*sent)(void *ctx, const struct wf_message *msg, uint64_t time_ps);
	void (*arrived)(void *ctx, const struct wf_message *msg,
			uint64_t time_ps);
	/* The tables have no route for it. May be NULL. */
	void (*lost)(void *ctx, const struct wf_message *msg);
};

/* One direction of a cable, by the id of the port that sends. */
struct wf_port_counters {
	uint64_t flits;
	uint64_t busy_ps;
};

/* @routing, its topology and its parameters must outlive the engine. */
int wf_engine_new(struct wf_engine **engine, const struct wf_routing *routing,
		  const struct wf_engine_ops *ops, void *ctx,
		  struct wf_error *err);
void wf_engine_del(struct wf_engine *engine);

/*
 * A time before that of the last advance is taken as that time. Messages need
 * not come in order of time. Fails only with -ENOMEM.
 */
int wf_engine_inject(struct wf_engine *engine, const struct wf_message *msg);

/* Simulates everything before @until_ps. Fails only with -ENOMEM. */
int wf_engine_advance(struct wf_engine *engine, uint64_t until_ps);

/*
 * No callback that is still to come has an earlier time than this, and an
 * advance past it makes progress. WF_NEVER when nothing can move.
 */
uint64_t wf_engine_next_ps(const struct wf_engine *engine);

/* Messages injected that have neither arrived nor been lost. */
uint64_t wf_engine_in_flight(const struct wf_engine *engine);

struct wf_port_counters wf_engine_port_counters(const struct wf_engine *engine,
						uint32_t port_id);

/*
 * What crossing a port's cable, and the switch that it leaves, adds to the
 * time of a one-flit message on an idle fabric. Along a path these sum to that
 * message's time in the engine.
 */
uint64_t wf_port_cost_ps(const struct wf_routing *routing, uint32_t port_id);

/* From injection to arrival on an idle fabric; -EHOSTUNREACH without a route. */
int wf_engine_unloaded_ps(const struct wf_routing *routing, uint32_t src,
			  uint32_t dst, uint64_t bytes, uint64_t *time_ps,
			  struct wf_error *err);

#endif
