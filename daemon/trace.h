/* SPDX-License-Identifier: MIT */
#ifndef FABD_TRACE_H
#define FABD_TRACE_H

#include "daemon/model.h"

/* Follows frames through the engine for the clients that have asked. */

/* Before model_send(). Sets transfer->trace if some client wants this one. */
void trace_begin(struct model *model, struct transfer *transfer);
void trace_passed(struct trace *trace, const struct wf_passing *passing);
/* At WF_NEVER if it was lost. */
void trace_end(struct model *model, struct trace *trace,
	       const struct wf_message *message, uint64_t arrived_ps);

#endif
