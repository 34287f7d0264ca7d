// SPDX-License-Identifier: MIT
/*
 * Every way in which a program reads the time. On a real cluster a rank has a
 * core to itself and spins while it waits, so its CPU time is its elapsed time.
 */
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

#include "live/clock.h"
#include "tools/preload/preload.h"

uint64_t wall_ns(clockid_t clock)
{
	struct timespec now = {};

	REAL(clock_gettime)(clock, &now);
	return wf_timespec_ns(&now);
}

uint64_t model_ns(const struct wf_job *job, clockid_t clock)
{
	bool cpu = clock == CLOCK_PROCESS_CPUTIME_ID ||
		   clock == CLOCK_THREAD_CPUTIME_ID;
	uint64_t epoch_ns = job->epoch_ns[cpu ? CLOCK_MONOTONIC : clock];
	int64_t since_ns = wall_ns(cpu ? CLOCK_MONOTONIC : clock) - epoch_ns;

	return (cpu ? 0 : epoch_ns) +
	       (int64_t)((double)since_ns / job->slowdown);
}

static struct timeval model_timeval(const struct wf_job *job, clockid_t clock)
{
	struct timespec now = wf_ns_timespec(model_ns(job, clock));

	return (struct timeval){ now.tv_sec, now.tv_nsec / 1000 };
}

static clock_t model_ticks(const struct wf_job *job, clockid_t clock,
			   long per_s)
{
	return model_ns(job, clock) / (WF_NS_PER_S / per_s);
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
	const struct wf_job *job = slowed_job();

	if (!job || clock < 0 || clock >= WF_NR_CLOCKS)
		return REAL(clock_gettime)(clock, now);
	*now = wf_ns_timespec(model_ns(job, clock));
	return 0;
}

EXPORT int timespec_get(struct timespec *now, int base)
{
	if (base != TIME_UTC)
		return REAL(timespec_get)(now, base);
	return clock_gettime(CLOCK_REALTIME, now) ? 0 : base;
}

EXPORT int gettimeofday(struct timeval *now, void *zone)
{
	const struct wf_job *job = slowed_job();
	int ret = REAL(gettimeofday)(now, zone);

	if (job)
		*now = model_timeval(job, CLOCK_REALTIME);
	return ret;
}

EXPORT time_t time(time_t *out)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	if (out)
		*out = now.tv_sec;
	return now.tv_sec;
}

EXPORT clock_t clock(void)
{
	const struct wf_job *job = slowed_job();

	return job ? model_ticks(job, CLOCK_PROCESS_CPUTIME_ID,
				 CLOCKS_PER_SEC) :
		     REAL(clock)();
}

EXPORT int getrusage(__rusage_who_t who, struct rusage *usage)
{
	const struct wf_job *job = slowed_job();
	int ret = REAL(getrusage)(who, usage);

	if (job && !ret && who != RUSAGE_CHILDREN) {
		usage->ru_utime = model_timeval(job, CLOCK_PROCESS_CPUTIME_ID);
		usage->ru_stime = (struct timeval){};
	}
	return ret;
}

EXPORT clock_t times(struct tms *usage)
{
	const struct wf_job *job = slowed_job();
	clock_t ret = REAL(times)(usage);
	long per_s = sysconf(_SC_CLK_TCK);

	if (!job)
		return ret;
	usage->tms_utime = model_ticks(job, CLOCK_PROCESS_CPUTIME_ID, per_s);
	usage->tms_stime = 0;
	return model_ticks(job, CLOCK_MONOTONIC, per_s);
}
