// SPDX-License-Identifier: MIT
/*
 * The doorman lets a group's members onto the hosts; see live/door.h. It is a
 * process of its own, so that nothing which they do holds up the model.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/door.h"
#include "daemon/member.h"
#include "live/counters.h"
#include "live/door.h"
#include "live/namespace.h"

/*
 * Until an usher has shed root, no limit of the member's counts it. So the next
 * caller waits for that, though not for an usher that its member has stopped.
 */
#define ENTRY_TIMEOUT_MS 1000

static _Noreturn void be_usher(const struct fabd *fabd, uint32_t host, int fd,
			       int entering)
{
	struct wf_error err;

	setsid();
	prctl(PR_SET_NAME, "wormfab-usher");
	signal(SIGCHLD, SIG_DFL);
	dup2(fd, STDIN_FILENO);
	dup2(entering, STDOUT_FILENO);
	closefrom(STDERR_FILENO);
	if (member_become(STDIN_FILENO, &fabd->site, host,
			  wf_node_name(fabd->model.fabric->topo, host).s, &err))
		wf_usher_refuse(STDIN_FILENO, &err);
	closefrom(STDOUT_FILENO);
	fcntl(STDIN_FILENO, F_SETFD, FD_CLOEXEC);
	wf_usher_serve(STDIN_FILENO);
}

static void admit(const struct fabd *fabd, uint32_t host, int fd)
{
	int entering[2];

	if (pipe(entering))
		return;
	if (!fork())
		be_usher(fabd, host, fd, entering[1]);
	close(entering[1]);
	poll(&(struct pollfd){ entering[0], POLLIN, 0 }, 1, ENTRY_TIMEOUT_MS);
	close(entering[0]);
}

static void send_counters(const struct wf_site *site, int fd)
{
	json_t *counters = json_object();
	struct wf_error err;
	char *text;

	if (wf_counters_add(site, counters, &err)) {
		json_decref(counters);
		counters = json_string(err.text);
	}
	/* Off the last host, lest it be ended with that host's programs. */
	wf_ns_join(site, WF_NS_FABRIC, &err);
	text = json_dumps(counters, JSON_COMPACT | JSON_ENCODE_ANY);
	if (text)
		send(fd, text, strlen(text), MSG_DONTWAIT | MSG_NOSIGNAL);
	free(text);
	json_decref(counters);
}

/* There is a door for each host, and after those the one for counters. */
static _Noreturn void keep_doors(const struct fabd *fabd, struct pollfd *doors)
{
	uint32_t nr_hosts = fabd->site.nr_hosts, i;

	prctl(PR_SET_NAME, "wormfab-door");
	signal(SIGCHLD, SIG_IGN);
	while (poll(doors, nr_hosts + 1, -1) > 0) {
		for (i = 0; i <= nr_hosts; i++) {
			int fd = doors[i].revents ?
					 accept(doors[i].fd, NULL, NULL) :
					 -1;

			if (fd < 0)
				continue;
			if (i == nr_hosts)
				send_counters(&fabd->site, fd);
			else
				admit(fabd, i, fd);
			close(fd);
		}
	}
	fatal("cannot wait at the doors: %m");
}

static int open_door(const struct wf_site *site, uint32_t i,
		     struct wf_error *err)
{
	struct wf_path name = i == site->nr_hosts ? wf_path(WF_DOOR_COUNTERS) :
						    wf_path("%u", i);

	return wf_site_listen(site, wf_path(WF_SITE_DOOR "/%s", name.s).s, err);
}

int door_start(struct fabd *fabd, int lock_fd, struct wf_error *err)
{
	const struct wf_site *site = &fabd->site;
	struct pollfd *doors =
		must_have(calloc(site->nr_hosts + 1, sizeof(*doors)));
	pid_t daemon = getpid(), doorman;
	uint32_t i;
	int ret = 0;

	mkdir(wf_site_path(site, WF_SITE_DOOR).s, 0755);
	for (i = 0; i <= site->nr_hosts && ret >= 0; i++) {
		ret = open_door(site, i, err);
		doors[i] = (struct pollfd){ ret, POLLIN, 0 };
	}
	doorman = ret < 0 ? -1 : fork();
	if (ret >= 0 && doorman < 0)
		ret = wf_fail(err, EIO, "cannot start a process: %m");
	if (!doorman) {
		close(lock_fd);
		dup2(STDERR_FILENO, STDOUT_FILENO);
		setsid();
		setpriority(PRIO_PROCESS, 0, 0);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != daemon)
			_exit(EXIT_FAILURE);
		keep_doors(fabd, doors);
	}
	while (i--)
		close(doors[i].fd);
	free(doors);
	return ret < 0 ? ret : 0;
}
