/* SPDX-License-Identifier: MIT */
#ifndef WF_DOOR_H
#define WF_DOOR_H

#include <jansson.h>
#include <signal.h>

#include "live/site.h"

/*
 * How a member of a fabric's group gets onto a host. Only root can enter root's
 * namespaces, and nothing here is set-user-ID. So the member's process stays
 * where it is, as a stand-in, and the program is started for it on the inside:
 *
 *	stand-in ---- door/N ----> doorman (root, daemon/door.c)
 *	    |                         | forks, enters host N, becomes the member
 *	    +-- signals, status --> usher (live/usher.c)
 *	                              | forks
 *	                            program
 *
 * Each host has its own socket, and the kernel says who has connected. Hence
 * root never reads a byte that a member wrote.
 */
#define WF_SITE_DOOR "door"
/* Beside the hosts' sockets. Answers with wf_counters_add(), and hangs up. */
#define WF_DOOR_COUNTERS "counters"

struct wf_door {
	int fd;
	int host_socket; /* unbound, for TCP in the host's network */
};

int wf_door_open(struct wf_door *door, const struct wf_site *site,
		 uint32_t host, struct wf_error *err);

/*
 * Like execvp(): the program gets this process's descriptors, environment and
 * directory, and this process ends as the program does. Returns only on failure.
 * If @sweeps, what is left of the program's process group ends with it.
 */
int wf_door_exec(struct wf_door *door, const char *file, char *const *argv,
		 bool sweeps, struct wf_error *err);

int wf_door_counters(const struct wf_site *site, json_t **counters,
		     struct wf_error *err);

/* The inside, once it is on the host and has no privilege left. */
_Noreturn void wf_usher_serve(int fd);
_Noreturn void wf_usher_refuse(int fd, const struct wf_error *err);

/*
 * On the wire, the usher begins with a struct wf_error: empty and with the host
 * socket, or a refusal. The stand-in sends this, then each descriptor with its
 * number, then a file of strings, then signals' numbers. The usher ends with the
 * program's wait status.
 */
struct wf_door_request {
	sigset_t blocked;
	sigset_t ignored;
	mode_t umask;
	uint32_t nr_fds; /* AT_FDCWD numbers the working directory */
	/* The strings: directory, file, arguments and environment. */
	uint32_t nr_arguments;
};

/* In place of a signal: the stand-in's end is not to end the process group. */
#define WF_DOOR_SPARE 0

#endif
