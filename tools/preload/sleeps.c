// SPDX-License-Identifier: MIT
/* Sleeps and deadlines, which a program gives in model time. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "live/clock.h"
#include "tools/preload/preload.h"

/* Thirty years: as good as for ever, and far from overflow. */
#define LONGEST_NS 1e18

static bool is_valid(const struct timespec *time)
{
	return time->tv_sec >= 0 && time->tv_nsec >= 0 &&
	       time->tv_nsec < (long)WF_NS_PER_S;
}

static uint64_t stretch(const struct wf_job *job, const struct timespec *time,
			uint64_t from_ns)
{
	long double span_ns = (long double)time->tv_sec * WF_NS_PER_S +
			      time->tv_nsec - from_ns;

	span_ns = span_ns * job->slowdown + 1;
	return span_ns < 0 ? 0 : span_ns > LONGEST_NS ? LONGEST_NS : span_ns;
}

static struct timespec wall_deadline(clockid_t clock,
				     const struct timespec *deadline)
{
	const struct wf_job *job = slowed_job();

	if (!job || clock < 0 || clock >= WF_NR_CLOCKS || !is_valid(deadline))
		return *deadline;
	return wf_ns_timespec(job->epoch_ns[clock] +
			      stretch(job, deadline, job->epoch_ns[clock]));
}

EXPORT int clock_nanosleep(clockid_t clock, int flags,
			   const struct timespec *time, struct timespec *left)
{
	const struct wf_job *job = slowed_job();
	struct timespec wall;
	int ret;

	if (!job || !is_valid(time))
		return REAL(clock_nanosleep)(clock, flags, time, left);
	wall = flags & TIMER_ABSTIME ? wall_deadline(clock, time) :
				       wf_ns_timespec(stretch(job, time, 0));
	ret = REAL(clock_nanosleep)(clock, flags, &wall, left);
	if (ret == EINTR && left && !(flags & TIMER_ABSTIME))
		*left = wf_ns_timespec((uint64_t)((double)wf_timespec_ns(left) /
						  job->slowdown));
	return ret;
}

EXPORT int nanosleep(const struct timespec *time, struct timespec *left)
{
	int ret = clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);

	if (!ret)
		return 0;
	errno = ret;
	return -1;
}

EXPORT int usleep(useconds_t time_us)
{
	struct timespec time = wf_ns_timespec(time_us * 1000ULL);

	return nanosleep(&time, NULL);
}

EXPORT unsigned int sleep(unsigned int time_s)
{
	struct timespec time = { .tv_sec = time_s };

	return nanosleep(&time, &time) ? time.tv_sec : 0;
}

EXPORT int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
				  clockid_t clock,
				  const struct timespec *deadline)
{
	struct timespec wall = wall_deadline(clock, deadline);

	return REAL(pthread_cond_clockwait)(cond, mutex, clock, &wall);
}

/* A condition does not tell its clock, but the two are decades apart. */
EXPORT int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
				  const struct timespec *deadline)
{
	bool real = deadline->tv_sec >
		    (time_t)(wall_ns(CLOCK_REALTIME) / WF_NS_PER_S / 2);

	return pthread_cond_clockwait(
		cond, mutex, real ? CLOCK_REALTIME : CLOCK_MONOTONIC, deadline);
}

EXPORT int sem_clockwait(sem_t *sem, clockid_t clock,
			 const struct timespec *deadline)
{
	struct timespec wall = wall_deadline(clock, deadline);

	return REAL(sem_clockwait)(sem, clock, &wall);
}

EXPORT int sem_timedwait(sem_t *sem, const struct timespec *deadline)
{
	return sem_clockwait(sem, CLOCK_REALTIME, deadline);
}
