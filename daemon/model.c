// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/util.h"
#include "daemon/fabd.h"
#include "route/check.h"
#include "route/table.h"

static struct transfer *transfer_of(const struct wf_message *message)
{
	return (struct transfer *)(uintptr_t)message->tag;
}

static void on_sent(void *ctx, const struct wf_message *message, uint64_t time_ps)
{
	struct transfer *transfer = transfer_of(message);

	if (transfer->ops->sent)
		transfer->ops->sent(transfer, time_ps);
}

static void on_arrived(void *ctx, const struct wf_message *message,
		       uint64_t time_ps)
{
	transfer_of(message)->ops->arrived(transfer_of(message), time_ps);
}

static void on_lost(void *ctx, const struct wf_message *message)
{
	transfer_of(message)->ops->lost(transfer_of(message));
}

static const struct wf_engine_ops engine_ops = {
	.sent = on_sent,
	.arrived = on_arrived,
	.lost = on_lost,
};

int model_check(struct wf_fabric *fabric, struct wf_error *err)
{
	struct wf_routing *routing = fabric->routing;
	int ret = 0;

	if (!routing->table)
		ret = wf_table_derive(&routing->table, routing, err);
	ret = ret ?: wf_routing_check(routing, err);
	/* A missing route loses frames, which are counted, but it is safe. */
	return ret == -EHOSTUNREACH ? 0 : ret;
}

int model_init(struct model *model, struct wf_fabric *fabric,
	       struct wf_error *err)
{
	*model = (struct model){
		.fabric = fabric,
		.held_tail = &model->held,
		.past_ports = must_have(calloc(fabric->topo->nr_ports,
					       sizeof(*model->past_ports))),
	};
	return model_check(fabric, err) ?:
		       wf_engine_new(&model->engine, fabric->routing, &engine_ops,
				     model, err);
}

void model_send(struct model *model, struct transfer *transfer)
{
	if (model->change) {
		transfer->next_held = NULL;
		*model->held_tail = transfer;
		model->held_tail = &transfer->next_held;
		return;
	}
	transfer->message.tag = (uintptr_t)transfer;
	if (wf_engine_inject(model->engine, &transfer->message))
		fatal("out of memory");
}

static struct wf_port_counters port_counters(const struct model *model,
					     uint32_t id)
{
	struct wf_port_counters sum = wf_engine_port_counters(model->engine, id);

	sum.flits += model->past_ports[id].flits;
	sum.busy_ps += model->past_ports[id].busy_ps;
	return sum;
}

static void restart_engine(struct model *model, struct wf_fabric *fabric)
{
	struct wf_error err;
	uint32_t id;

	for (id = 0; id < fabric->topo->nr_ports; id++)
		model->past_ports[id] = port_counters(model, id);
	wf_engine_del(model->engine);
	if (fabric != model->fabric)
		wf_fabric_del(model->fabric);
	model->fabric = fabric;
	if (wf_engine_new(&model->engine, fabric->routing, &engine_ops, model, &err))
		fatal("%s", err.text);
}

static void finish_change(struct model *model)
{
	struct change *change = model->change;
	struct transfer *transfer = model->held;

	restart_engine(model, change->fabric);
	model->change = NULL;
	model->held = NULL;
	model->held_tail = &model->held;
	change->done(change);
	while (transfer) {
		struct transfer *next = transfer->next_held;

		transfer->message.time_ps = max(transfer->message.time_ps, model->now_ps);
		model_send(model, transfer);
		transfer = next;
	}
}

void model_advance(struct model *model, uint64_t until_ps)
{
	model->now_ps = max(model->now_ps, until_ps);
	if (wf_engine_advance(model->engine, model->now_ps))
		fatal("out of memory");
	if (model->change && !wf_engine_in_flight(model->engine))
		finish_change(model);
}

uint64_t model_next_ps(const struct model *model)
{
	return wf_engine_next_ps(model->engine);
}

uint64_t model_path_ps(const struct model *model, uint32_t src, uint32_t dst)
{
	const struct wf_routing *routing = model->fabric->routing;
	struct wf_walk walk = wf_walk_start(routing, src, dst);
	uint64_t time_ps = 0;
	int ret;

	while ((ret = wf_walk_step(&walk)) > 0)
		time_ps += wf_port_cost_ps(routing, walk.port_id);
	return ret ? WF_NEVER : time_ps;
}

/*
 * Two tables that are each safe can deadlock together, so the new one waits
 * until the last packet of the old has left.
 */
void model_change(struct model *model, struct change *change)
{
	model->change = change;
}

void model_rewind(struct model *model)
{
	restart_engine(model, model->fabric);
	model->now_ps = 0;
}

void model_add_stats(const struct model *model, json_t *stats)
{
	json_t *flits = json_array(), *busy_ps = json_array();
	uint32_t id;

	for (id = 0; id < model->fabric->topo->nr_ports; id++) {
		struct wf_port_counters counters = port_counters(model, id);

		json_array_append_new(flits, json_integer(counters.flits));
		json_array_append_new(busy_ps, json_integer(counters.busy_ps));
	}
	json_object_update_new(stats, json_pack("{sI sI so so}",
		"messages", (json_int_t)model->messages, "bytes", (json_int_t)model->bytes,
		"port_flits", flits, "port_busy_ps", busy_ps));
}
