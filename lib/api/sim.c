// SPDX-License-Identifier: MIT
/*
 * The engine tells of an arrival as soon as nothing can change its time, which
 * is early and out of order. Arrivals therefore wait here until none can come
 * before them, and the engine is never advanced past one. So whatever the
 * caller sends in answer is still in the engine's future.
 */
#include <stdlib.h>
#include <string.h>

#include "api/api.h"
#include "engine/engine.h"

/* Leaves the engine room to add to any time. */
#define MAX_TIME_PS (1000000 * WF_PS_PER_S)

struct wormfab_sim {
	const struct wf_topo *topo;
	struct wf_engine *engine;
	uint64_t now_ps;

	/* Those from @first to @end wait, in order of arrival. */
	struct wormfab_message *arrivals;
	size_t first, end, room;

	int failure; /* for good, with its @cause */
	struct wf_error cause;
};

static bool make_room(struct wormfab_sim *sim)
{
	size_t count = sim->end - sim->first, room = 2 * count + 64;
	struct wormfab_message *moved = calloc(room, sizeof(*moved));

	if (!moved)
		return false;
	if (count)
		memcpy(moved, sim->arrivals + sim->first,
		       count * sizeof(*moved));
	free(sim->arrivals);
	sim->arrivals = moved;
	sim->first = 0;
	sim->end = count;
	sim->room = room;
	return true;
}

static void on_arrived(void *ctx, const struct wf_message *msg,
		       uint64_t time_ps)
{
	struct wormfab_sim *sim = ctx;
	size_t at;

	if (sim->end == sim->room && !make_room(sim)) {
		sim->failure = wf_no_memory(&sim->cause);
		return;
	}
	for (at = sim->end++;
	     at > sim->first && sim->arrivals[at - 1].arrival_ps > time_ps;
	     at--)
		sim->arrivals[at] = sim->arrivals[at - 1];
	sim->arrivals[at] = (struct wormfab_message){
		.src = msg->src,
		.dst = msg->dst,
		.bytes = msg->bytes,
		.start_ps = msg->time_ps,
		.tag = msg->tag,
		.arrival_ps = time_ps,
	};
}

static void on_lost(void *ctx, const struct wf_message *msg)
{
	struct wormfab_sim *sim = ctx;

	sim->failure = wf_fail(&sim->cause, EHOSTUNREACH,
			       "no route from %s to %s",
			       wf_node_name(sim->topo, msg->src).s,
			       wf_node_name(sim->topo, msg->dst).s);
}

int wormfab_sim_new(struct wormfab_sim **sim,
		    const struct wormfab_fabric *fabric,
		    struct wormfab_error *err)
{
	static const struct wf_engine_ops ops = { .arrived = on_arrived,
						  .lost = on_lost };
	struct wormfab_sim *new = calloc(1, sizeof(*new));
	struct wf_error cause;
	int ret;

	*sim = NULL;
	if (!new)
		return wf_api_result(wf_no_memory(&cause), &cause, err);
	new->topo = fabric->built->topo;
	ret = wf_engine_new(&new->engine, fabric->built->routing, &ops, new,
			    &cause);
	if (ret)
		free(new);
	else
		*sim = new;
	return wf_api_result(ret, &cause, err);
}

void wormfab_sim_del(struct wormfab_sim *sim)
{
	if (!sim)
		return;
	wf_engine_del(sim->engine);
	free(sim->arrivals);
	free(sim);
}

static int check_time(const struct wormfab_sim *sim, uint64_t time_ps,
		      struct wf_error *err)
{
	if (time_ps >= sim->now_ps && time_ps <= MAX_TIME_PS)
		return 0;
	return wf_fail(err, EINVAL, "%s is not between the present, %s, and %s",
		       wf_spell_time(time_ps).s, wf_spell_time(sim->now_ps).s,
		       wf_spell_time(MAX_TIME_PS).s);
}

int wormfab_sim_send(struct wormfab_sim *sim,
		     const struct wormfab_message *message,
		     struct wormfab_error *err)
{
	struct wf_message msg = {
		.time_ps = message->start_ps,
		.bytes = message->bytes,
		.tag = message->tag,
		.src = message->src,
		.dst = message->dst,
	};
	struct wf_error cause;
	int ret;

	ret = wf_api_check_message(sim->topo, msg.src, msg.dst, msg.bytes,
				   &cause);
	ret = ret ?: check_time(sim, msg.time_ps, &cause);
	if (!ret && msg.src == msg.dst)
		ret = wf_fail(&cause, EINVAL,
			      "a message from %s to itself crosses no fabric",
			      wf_node_name(sim->topo, msg.src).s);
	if (!ret && wf_engine_inject(sim->engine, &msg))
		ret = wf_no_memory(&cause);
	return wf_api_result(ret, &cause, err);
}

static uint64_t first_arrival_ps(const struct wormfab_sim *sim)
{
	return sim->first < sim->end ? sim->arrivals[sim->first].arrival_ps :
				       WF_NEVER;
}

static void settle(struct wormfab_sim *sim, uint64_t until_ps)
{
	while (!sim->failure) {
		uint64_t next_ps = wf_engine_next_ps(sim->engine);

		if (next_ps >= first_arrival_ps(sim) || next_ps > until_ps)
			return;
		if (wf_engine_advance(sim->engine, next_ps))
			sim->failure = wf_no_memory(&sim->cause);
	}
}

int wormfab_sim_next(struct wormfab_sim *sim, uint64_t until_ps,
		     struct wormfab_message *message, struct wormfab_error *err)
{
	struct wf_error cause;

	if (until_ps != WORMFAB_FOREVER && check_time(sim, until_ps, &cause))
		return wf_api_result(-EINVAL, &cause, err);
	settle(sim, until_ps);
	if (sim->failure)
		return wf_api_result(sim->failure, &sim->cause, err);
	if (sim->first < sim->end && first_arrival_ps(sim) <= until_ps) {
		*message = sim->arrivals[sim->first++];
		sim->now_ps = message->arrival_ps;
		return 1;
	}
	if (until_ps != WORMFAB_FOREVER)
		sim->now_ps = until_ps;
	else if (wf_engine_in_flight(sim->engine))
		return wf_api_result(wf_fail(&cause, EDEADLK,
					     "the fabric is deadlocked"),
				     &cause, err);
	return 0;
}

uint64_t wormfab_sim_busy_ps(const struct wormfab_sim *sim, uint32_t port)
{
	if (port >= sim->topo->nr_ports)
		return 0;
	return wf_engine_port_counters(sim->engine, port).busy_ps;
}
