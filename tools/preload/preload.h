/* SPDX-License-Identifier: MIT */
#ifndef PRELOAD_H
#define PRELOAD_H

#include <dlfcn.h>
#include <stdbool.h>

#include "live/job.h"

/*
 * The library is loaded into every process of a job, and is at rest in those
 * that are not ranks. In a rank, the program's own code sees model time. The
 * MPI library sees wall time, since its timeouts are about the real machine.
 */

#define EXPORT __attribute__((visibility("default")))

/* The C library's own version of a function that we replace. */
#define REAL(name)                                             \
	({                                                     \
		static __typeof__(name) *real_##name;          \
                                                               \
		if (!real_##name)                              \
			real_##name = dlsym(RTLD_NEXT, #name); \
		real_##name;                                   \
	})

enum mpi_call {
	OUTSIDE_MPI,
	MPI_RETURNS, /* at once, whether or not anything has come */
	MPI_BLOCKS,
	MPI_OWN_THREAD, /* one that the MPI library started */
};

struct thread_state {
	enum mpi_call call; /* the outermost one */
	unsigned int empty_polls; /* in a row */
};

extern __thread struct thread_state this_thread
	__attribute__((tls_model("initial-exec")));

/* NULL outside a rank. */
struct wf_job *rank_job(void);

/* Around the time that a rank accounts for. */
void rank_begin(void);
void rank_end(void);

uint64_t wall_ns(clockid_t clock);
uint64_t model_ns(const struct wf_job *job, clockid_t clock);

/* The job, if the calling code is to see model time; otherwise NULL. */
static inline struct wf_job *slowed_job(void)
{
	return this_thread.call == OUTSIDE_MPI ? rank_job() : NULL;
}

#endif
