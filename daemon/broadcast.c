// SPDX-License-Identifier: MIT
/* How a broadcast frame gets to every other host. */
#include <stdlib.h>

#include "base/util.h"
#include "daemon/relay.h"

struct copy {
	struct transfer transfer;
	struct frame *frame;
};

static void copy_arrived(struct transfer *transfer, uint64_t time_ps)
{
	struct copy *copy = container_of(transfer, struct copy, transfer);

	relay_decide(copy->frame, transfer->message.dst, time_ps);
	free(copy);
}

static void copy_lost(struct transfer *transfer)
{
	copy_arrived(transfer, WF_NEVER);
}

static const struct transfer_ops copy_ops = {
	.arrived = copy_arrived,
	.lost = copy_lost,
};

void broadcast_start(struct frame *frame)
{
	struct model *model = &frame->relay->fabd->model;
	uint32_t host;

	for (host = 0; host < model->fabric->topo->nr_hosts; host++) {
		struct copy *copy;

		if (host == frame->src)
			continue;
		copy = must_have(malloc(sizeof(*copy)));
		*copy = (struct copy){ frame->transfer, frame };
		copy->transfer.ops = &copy_ops;
		copy->transfer.message.dst = host;
		model_send(model, &copy->transfer);
	}
}
