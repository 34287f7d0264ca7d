/* SPDX-License-Identifier: MIT */
#ifndef FABD_MODEL_H
#define FABD_MODEL_H

#include <jansson.h>

#include "config/fabric.h"
#include "engine/engine.h"

/*
 * The engine with its tables and counters, as every way in sees it. It knows
 * model time only, and host costs are for the way in to add.
 */

struct transfer;

/* As struct wf_engine_ops. Either of the last two ends a transfer. */
struct transfer_ops {
	void (*sent)(struct transfer *transfer, uint64_t time_ps);
	void (*arrived)(struct transfer *transfer, uint64_t time_ps);
	void (*lost)(struct transfer *transfer);
};

/* A message, embedded in whatever it carries. */
struct transfer {
	const struct transfer_ops *ops;
	struct wf_message message;
	struct transfer *next_held;
};

/* A fabric that waits to take over; done() is called when it has. */
struct change {
	struct wf_fabric *fabric;
	void (*done)(struct change *change);
};

struct model {
	struct wf_fabric *fabric;
	struct wf_engine *engine;
	uint64_t now_ps;

	struct change *change;
	struct transfer *held, **held_tail; /* while the old fabric drains */

	/* Those of earlier engines, by port id. */
	struct wf_port_counters *past_ports;
	/* The way in counts the first two, since it knows what is payload. */
	uint64_t messages;
	uint64_t bytes;
};

/* Gives @fabric tables, and refuses those that can deadlock. */
int model_check(struct wf_fabric *fabric, struct wf_error *err);

/* Takes over @fabric. */
int model_init(struct model *model, struct wf_fabric *fabric,
	       struct wf_error *err);

void model_send(struct model *model, struct transfer *transfer);
void model_advance(struct model *model, uint64_t until_ps);
/* As wf_engine_next_ps(). */
uint64_t model_next_ps(const struct model *model);

/* A one-flit message's time on an idle fabric; WF_NEVER without a route. */
uint64_t model_path_ps(const struct model *model, uint32_t src, uint32_t dst);

/* Replaces the fabric with a checked one that has the same cables. */
void model_change(struct model *model, struct change *change);

/* Starts time again from 0. Nothing may be in flight. */
void model_rewind(struct model *model);

void model_add_stats(const struct model *model, json_t *stats);

#endif
