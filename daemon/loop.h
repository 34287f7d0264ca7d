/* SPDX-License-Identifier: MIT */
#ifndef FABD_LOOP_H
#define FABD_LOOP_H

#include <liburing.h>

#include "engine/engine.h"

/* Embedded in whatever waits for an io_uring completion. */
struct request {
	void (*done)(struct request *request, int result);
};

/* When the loop must next turn, in wall time; WF_NEVER for no such time. */
struct wake {
	uint64_t about_ns; /* a timer's usual lateness does no harm */
	uint64_t sharp_ns; /* worth spinning for */
};

struct loop {
	struct io_uring ring;
	uint32_t spin_ns;
};

int loop_init(struct loop *loop, struct wf_error *err);

/* An entry to prepare, which goes to the kernel with the next wait. */
struct io_uring_sqe *loop_sqe(struct loop *loop, struct request *request);

/* Returns after some completions, whose done() it has called, or at @wake. */
void loop_wait(struct loop *loop, struct wake wake);

#endif
