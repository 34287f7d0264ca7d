// SPDX-License-Identifier: MIT
/* The rank's side of the protocol in live/virtual.h. */
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/util.h"
#include "live/socket.h"
#include "live/spinner.h"
#include "tools/provider/berth.h"

struct self self = { .lock = PTHREAD_MUTEX_INITIALIZER };

static int doorbell_fd;
static uint32_t commands_posted, events_taken, parks;

_Noreturn void die(const char *fmt, ...)
{
	char text[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	fprintf(stderr, "wormfab: rank %u: %s\n", self.preload->rank, text);
	_exit(EXIT_FAILURE);
}

void berth_join(void)
{
	struct wf_hello hello = { self.preload->rank, self.preload->host };
	struct wf_welcome welcome;
	struct wf_error err;
	int fds[2], memory_fd, daemon_fd; /* open until the rank ends */

	daemon_fd = wf_socket_open(self.preload->site_dir, WF_SITE_HARBOUR,
				   false, &err);
	if (daemon_fd < 0)
		die("%s", err.text);
	send(daemon_fd, &hello, sizeof(hello), MSG_NOSIGNAL);
	if (!wf_socket_pass(daemon_fd, false,
			    (struct iovec){ &welcome, sizeof(welcome) }, fds,
			    ARRAY_SIZE(fds)))
		die("the fabric's daemon has no room for another rank");
	memory_fd = fds[0];
	doorbell_fd = fds[1];
	self.harbour = mmap(NULL, welcome.size_bytes, PROT_READ | PROT_WRITE,
			    MAP_SHARED, memory_fd, 0);
	if (self.harbour == MAP_FAILED)
		die("cannot map the ranks' shared memory: %m; raise 'ulimit -v'");
	madvise(self.harbour, welcome.size_bytes, MADV_DONTDUMP);
	close(memory_fd);
	self.id = welcome.berth;
	self.berth = &self.harbour->berths[self.id];
	self.start_ps = welcome.start_ps;
}

static void tell(void)
{
	self.harbour->news[self.id / 64] |= 1ULL << self.id % 64;
}

void berth_publish(uint64_t clock_ps)
{
	store_release(&self.berth->clock_ps, clock_ps);
	tell();
}

void berth_ring_daemon(void)
{
	if (atomic_exchange(&self.harbour->parks_to_ring, 0) > 0)
		eventfd_write(doorbell_fd, 1);
}

static struct wf_command *next_command(void)
{
	return &self.berth->commands[commands_posted % WF_SEND_QUEUE];
}

uint64_t berth_queue_free_ps(void)
{
	return load_acquire(&next_command()->left_ps);
}

void berth_post(const struct wf_command *command)
{
	struct wf_command *slot = next_command();

	memcpy(slot, command, offsetof(struct wf_command, left_ps));
	store_release(&slot->left_ps, NEVER);
	store_release(&self.berth->commands_posted, ++commands_posted);
	berth_publish(command->time_ps);
	if (command->untimed)
		berth_ring_daemon();
}

const struct wf_rank_event *berth_event(uint32_t ahead)
{
	if (load_acquire(&self.berth->events_posted) - events_taken <= ahead)
		return NULL;
	return &self.berth->events[(events_taken + ahead) % WF_INBOX];
}

void berth_take_event(void)
{
	store_release(&self.berth->events_taken, ++events_taken);
}

uint64_t berth_known_ps(void)
{
	uint64_t known_ps = load_acquire(&self.harbour->known_ps);

	return load_acquire(&self.berth->backlog) ? 0 : known_ps;
}

static bool is_over(void *ctx)
{
	uint32_t wait = *(uint32_t *)ctx;

	return load_acquire(&self.berth->released) == wait ||
	       load_acquire(&self.berth->parks) != wait;
}

/* Should the daemon die, `fabctl run` ends the job. */
static void sleep_on_bell(uint32_t wait)
{
	struct wf_berth *berth = self.berth;
	uint32_t bell;

	berth->asleep = true;
	for (bell = berth->bell; !is_over(&wait); bell = berth->bell)
		syscall(SYS_futex, &berth->bell, FUTEX_WAIT, bell, NULL);
}

static void await_release(uint32_t wait)
{
	static __thread struct wf_spinner spinner;

	if (!wf_spin(&spinner, self.harbour->round_ns, is_over, &wait))
		sleep_on_bell(wait);
}

void berth_unpark(void)
{
	if (!(parks % 2))
		return;
	store_release(&self.berth->parks, ++parks);
	tell();
	wf_berth_ring(self.berth);
}

void berth_park(struct wf_wait wait, uint32_t seen)
{
	struct wf_berth *berth = self.berth;
	uint32_t ours;

	berth_unpark();
	ours = ++parks;
	wait.events_taken = events_taken + seen;
	wait.core = sched_getcpu();
	berth->wait = wait;
	store_release(&berth->parks, ours);
	tell();
	if (self.harbour->parks_to_ring > 0 &&
	    atomic_fetch_sub(&self.harbour->parks_to_ring, 1) == 1)
		eventfd_write(doorbell_fd, 1);

	pthread_mutex_unlock(&self.lock);
	await_release(ours);
	pthread_mutex_lock(&self.lock);
	if (parks == ours) {
		store_release(&berth->asleep, false);
		store_release(&berth->parks, ++parks);
	}
}

void berth_idle(unsigned int microseconds)
{
	struct timespec time = { .tv_nsec = microseconds * 1000L };

	if (self.berth->backlog)
		tell();
	berth_ring_daemon();
	pthread_mutex_unlock(&self.lock);
	if (microseconds)
		syscall(SYS_nanosleep, &time, NULL);
	else
		sched_yield();
	pthread_mutex_lock(&self.lock);
}
