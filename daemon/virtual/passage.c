// SPDX-License-Identifier: MIT
/* A command's way through the model: out, and for some kinds back again. */
#include <stdlib.h>

#include "analysis/host.h"
#include "base/util.h"
#include "daemon/virtual/virtual.h"

/* What happens at the passage's next moment on the agenda. */
enum step {
	DEPART,
	ARRIVE,
	REPLY,
	REPLY_LEFT,
	RETURN,
};

struct passage {
	struct transfer transfer;
	struct virtual_state *v;
	struct rank *from, *to;
	uint64_t bytes, reply_bytes;
	uint64_t ref, reply_ref;
	uint32_t serial; /* in the send queue */
	enum wf_command_kind kind;
	enum step step;
	bool left;
	struct passage *next_spare;
};

static struct passage *passage_new(struct virtual_state *v)
{
	struct passage *passage = v->spare;

	if (!passage)
		return must_have(malloc(sizeof(*passage)));
	v->spare = passage->next_spare;
	return passage;
}

static void passage_del(struct passage *passage)
{
	passage->next_spare = passage->v->spare;
	passage->v->spare = passage;
}

static bool is_local(const struct passage *passage)
{
	return passage->from->host == passage->to->host;
}

static bool has_reply(enum wf_command_kind kind)
{
	return kind == WF_COMMAND_FETCH || kind == WF_COMMAND_ACCESS;
}

static struct wf_host_cost cost_of(const struct passage *passage,
				   uint64_t bytes)
{
	return wf_host_cost(&passage->v->harbour->params, is_local(passage),
			    bytes);
}

static void schedule(struct passage *passage, enum step step, uint64_t time_ps)
{
	passage->step = step;
	agenda_add(&passage->v->agenda, time_ps, passage, MOMENT_PASSAGE);
}

static void on_sent(struct transfer *transfer, uint64_t time_ps)
{
	struct passage *passage =
		container_of(transfer, struct passage, transfer);
	struct passage *notice;

	if (passage->step == DEPART) {
		passage->left = true;
		rank_command_left(passage->v, passage->from, passage->serial,
				  time_ps);
	} else if (passage->kind == WF_COMMAND_FETCH) {
		notice = passage_new(passage->v);
		*notice = *passage;
		schedule(notice, REPLY_LEFT, time_ps);
	}
}

/* The legs of a rendezvous that carry no data are not the program's traffic. */
static bool is_counted(const struct passage *passage)
{
	if (passage->step == REPLY)
		return passage->kind == WF_COMMAND_FETCH ||
		       passage->reply_bytes;
	return passage->kind == WF_COMMAND_SEND ||
	       (passage->kind == WF_COMMAND_ACCESS && passage->bytes);
}

static void on_arrived(struct transfer *transfer, uint64_t time_ps)
{
	struct passage *passage =
		container_of(transfer, struct passage, transfer);

	if (is_counted(passage) && !is_local(passage))
		model_count(&passage->v->fabd->model, transfer, time_ps);
	passage->v->nr_in_flight--;
	schedule(passage, passage->step == DEPART ? ARRIVE : RETURN, time_ps);
}

static void on_lost(struct transfer *transfer)
{
	struct passage *passage =
		container_of(transfer, struct passage, transfer);
	struct virtual_state *v = passage->v;

	if (!passage->left)
		on_sent(transfer, v->fabd->model.now_ps);
	v->nr_in_flight--;
	v->nr_lost++;
	passage_del(passage);
}

static const struct transfer_ops passage_ops = {
	.sent = on_sent,
	.arrived = on_arrived,
	.lost = on_lost,
};

static void travel(struct passage *passage, const struct rank *from,
		   const struct rank *to, uint64_t bytes, uint64_t time_ps)
{
	struct virtual_state *v = passage->v;

	v->nr_in_flight++;
	if (is_local(passage)) {
		v->nr_local += is_counted(passage);
		on_sent(&passage->transfer, time_ps);
		on_arrived(&passage->transfer, time_ps);
		return;
	}
	passage->transfer.ops = &passage_ops;
	passage->transfer.src_rank = from->number;
	passage->transfer.dst_rank = to->number;
	passage->transfer.message = (struct wf_message){
		.time_ps = time_ps,
		.bytes = bytes,
		.src = from->host,
		.dst = to->host,
	};
	model_send(&v->fabd->model, &passage->transfer);
}

static void post(struct passage *passage, enum wf_event_kind kind,
		 uint64_t time_ps, uint64_t cost_ps)
{
	bool back = kind == WF_EVENT_REPLY;
	struct wf_rank_event event = {
		.time_ps = time_ps,
		.cost_ps = cost_ps,
		.ref = back ? passage->reply_ref : passage->ref,
		.kind = kind,
	};

	rank_post(passage->v, back ? passage->from : passage->to, &event);
}

/* The far adapter replies by itself, whatever its rank is doing. */
static void arrive(struct passage *passage, uint64_t time_ps)
{
	uint64_t receive_ps = cost_of(passage, passage->bytes).receive_ps;

	if (!has_reply(passage->kind)) {
		post(passage, WF_EVENT_MESSAGE, time_ps, receive_ps);
		passage_del(passage);
		return;
	}
	if (passage->kind == WF_COMMAND_ACCESS)
		post(passage, WF_EVENT_ACCESS, time_ps, 0);
	schedule(passage, REPLY,
		 time_ps + receive_ps +
			 cost_of(passage, passage->reply_bytes).send_ps);
}

void passage_step(struct passage *passage, uint64_t time_ps)
{
	switch (passage->step) {
	case DEPART:
		travel(passage, passage->from, passage->to, passage->bytes,
		       time_ps);
		return;
	case ARRIVE:
		arrive(passage, time_ps);
		return;
	case REPLY:
		travel(passage, passage->to, passage->from,
		       passage->reply_bytes, time_ps);
		return;
	case REPLY_LEFT:
		post(passage, WF_EVENT_FETCHED, time_ps,
		     cost_of(passage, 0).receive_ps);
		break;
	case RETURN:
		post(passage, WF_EVENT_REPLY, time_ps,
		     cost_of(passage, passage->reply_bytes).receive_ps);
		break;
	}
	passage_del(passage);
}

static void pass_untimed(struct passage *passage)
{
	static const enum wf_event_kind kinds[] = {
		[WF_COMMAND_SEND] = WF_EVENT_MESSAGE,
		[WF_COMMAND_ANNOUNCE] = WF_EVENT_MESSAGE,
		[WF_COMMAND_FETCH] = WF_EVENT_FETCHED,
		[WF_COMMAND_ACCESS] = WF_EVENT_ACCESS,
	};

	rank_command_left(passage->v, passage->from, passage->serial, 0);
	post(passage, kinds[passage->kind], 0, 0);
	if (has_reply(passage->kind))
		post(passage, WF_EVENT_REPLY, 0, 0);
	passage_del(passage);
}

void passage_start(struct virtual_state *v, struct rank *from, uint32_t serial)
{
	const struct wf_command *command =
		&from->berth->commands[serial % WF_SEND_QUEUE];
	struct passage *passage = passage_new(v);

	if (command->to >= v->nr_ranks || command->kind > WF_COMMAND_ACCESS)
		fatal("rank %u has overwritten its send queue", from->number);
	*passage = (struct passage){
		.v = v,
		.from = from,
		.to = &v->ranks[command->to],
		.bytes = command->bytes,
		.reply_bytes = command->reply_bytes,
		.ref = command->ref,
		.reply_ref = command->reply_ref,
		.serial = serial,
		.kind = command->kind,
	};
	v->activity++;
	if (command->untimed) {
		pass_untimed(passage);
		return;
	}
	/*
	 * Commands reach us in any order, so rank and serial break ties. Only
	 * a rank with threads can be late.
	 */
	v->late_ps += v->known_ps - min(v->known_ps, command->time_ps);
	agenda_insert(&v->agenda,
		      (struct moment){
			      .time = max(command->time_ps, v->known_ps),
			      .serial = 1ULL << 63 |
					(uint64_t)from->number << 32 | serial,
			      .item = passage,
			      .detail = MOMENT_PASSAGE,
		      });
}
