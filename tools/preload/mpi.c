// SPDX-License-Identifier: MIT
/*
 * Brackets around MPI calls, for both ABIs and without mpi.h. Every argument
 * of an MPI function is an integer or a pointer, so one signature can pass any
 * call on: arguments that the caller did not give are read but never used.
 *
 * Open MPI's Fortran bindings call only the PMPI_ names, so both are replaced.
 */
#include <err.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/units.h"
#include "tools/preload/preload.h"

#define PARAMETERS                                                      \
	long a, long b, long c, long d, long e, long f, long g, long h, \
		long i, long j, long k, long l, long m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

typedef int mpi_function(PARAMETERS);

struct search {
	const char *name;
	void *found;
};

static bool is_ours(void *symbol)
{
	Dl_info its, ours;

	return dladdr(symbol, &its) && dladdr(is_ours, &ours) &&
	       its.dli_fbase == ours.dli_fbase;
}

static int search_object(struct dl_phdr_info *info, size_t size, void *data)
{
	void *handle = dlopen(info->dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
	struct search *search = data;

	if (!handle)
		return 0;
	search->found = dlsym(handle, search->name);
	dlclose(handle);
	if (search->found && is_ours(search->found))
		search->found = NULL;
	return search->found != NULL;
}

/* Python loads the MPI library privately, where RTLD_NEXT does not look. */
static void *find_real(const char *name)
{
	struct search search = { name, dlsym(RTLD_NEXT, name) };

	if (!search.found && !dl_iterate_phdr(search_object, &search))
		errx(127, "%s was called, but no MPI library has it", name);
	return search.found;
}

static enum mpi_call enter(enum mpi_call call)
{
	enum mpi_call outer = this_thread.call;

	if (outer == OUTSIDE_MPI)
		this_thread.call = call;
	/* What this call starts may need a few turns to get under way. */
	if (call == MPI_BLOCKS)
		this_thread.empty_polls = 0;
	return outer;
}

static void nothing(void)
{
}

#define BRACKET(name, kind, before, after)         \
	EXPORT mpi_function name;                  \
	int name(PARAMETERS)                       \
	{                                          \
		static mpi_function *real;         \
		enum mpi_call outer = enter(kind); \
		int ret;                           \
                                                   \
		if (!real)                         \
			real = find_real(#name);   \
		before();                          \
		ret = real(ARGUMENTS);             \
		after();                           \
		this_thread.call = outer;          \
		return ret;                        \
	}

#define BOTH_NAMES(name, ...)            \
	BRACKET(MPI_##name, __VA_ARGS__) \
	BRACKET(PMPI_##name, __VA_ARGS__)

#define BLOCKS(name) BOTH_NAMES(name, MPI_BLOCKS, nothing, nothing)
#define RETURNS(name) BOTH_NAMES(name, MPI_RETURNS, nothing, nothing)
#include "tools/preload/calls.inc"

/* These wait on the launcher, and not on the sockets that are polled. */
BOTH_NAMES(Init, MPI_RETURNS, nothing, rank_begin)
BOTH_NAMES(Init_thread, MPI_RETURNS, nothing, rank_begin)
BOTH_NAMES(Finalize, MPI_RETURNS, rank_end, nothing)

EXPORT double MPI_Wtime(void);
EXPORT double PMPI_Wtime(void) __attribute__((alias("MPI_Wtime")));

double MPI_Wtime(void)
{
	const struct wf_job *job = rank_job();

	return (double)(job ? model_ns(job, CLOCK_PROCESS_CPUTIME_ID) :
			      wall_ns(CLOCK_MONOTONIC)) /
	       WF_NS_PER_S;
}

struct thread_start {
	void *(*function)(void *argument);
	void *argument;
};

static void *start_mpi_thread(void *data)
{
	struct thread_start start = *(struct thread_start *)data;

	free(data);
	this_thread.call = MPI_OWN_THREAD;
	return start.function(start.argument);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
			  void *(*function)(void *), void *argument)
{
	struct thread_start *start;
	int ret;

	if (this_thread.call == OUTSIDE_MPI)
		return REAL(pthread_create)(thread, attributes, function,
					    argument);
	start = malloc(sizeof(*start));
	if (!start)
		return EAGAIN;
	*start = (struct thread_start){ function, argument };
	ret = REAL(pthread_create)(thread, attributes, start_mpi_thread, start);
	if (ret)
		free(start);
	return ret;
}
