// SPDX-License-Identifier: MIT
/*
 * fabd SITE serves the fabric that fabctl has described in that directory. On
 * standard output it says "ready" or why it cannot start, and then closes it.
 *
 * It is ended by a signal. Its state is in the site, so it has nothing to save,
 * and taking over after a crash is the same as any other start.
 */
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/door.h"
#include "live/priority.h"

static const struct way *const ways[] = {
	[WF_VIA_MODULE] = &module_way,
	[WF_VIA_TAP] = &tap_way,
	[WF_VIA_VIRTUAL] = &virtual_way,
};

_Noreturn void fatal(const char *fmt, ...)
{
	va_list args;

	fputs("fabd: ", stderr);
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	fputc('\n', stderr);
	exit(EXIT_FAILURE);
}

void way_update(struct fabd *fabd)
{
	struct wf_error err;

	if (fabd->way->update && fabd->way->update(fabd, &err))
		fatal("%s", err.text);
}

static int start(struct fabd *fabd, const char *dir, struct wf_error *err)
{
	struct wf_fabric *fabric;
	int lock_fd, ret;

	umask(WF_SITE_UMASK);
	lock_fd = wf_site_load(&fabd->site, dir, err) ?:
			  wf_site_lock(&fabd->site, false, err);
	if (lock_fd < 0)
		return lock_fd;
	fabd->way = ways[fabd->site.via];
	if (!fabd->way)
		return wf_fail(err, EINVAL, "%s names no way in", dir);
	wf_allow_more_files();
	if (wf_via_has_hosts(fabd->site.via)) {
		wf_priority_raise();
		wf_priority_wake_promptly();
	}

	ret = wf_site_fabric(&fabd->site, &fabric, err);
	ret = ret ?: wf_fabric_route(fabric, err);
	ret = ret ?: model_init(&fabd->model, fabric, err);
	if (!ret && fabd->site.has_group)
		ret = door_start(fabd, lock_fd, err);
	ret = ret   ?:
		      (fabd->way->prepare ?
			       fabd->way->prepare(&fabd->site, err) :
			       0);
	ret = ret ?: loop_init(&fabd->loop, err);
	ret = ret ?: fabd->way->start(fabd, err);
	return ret ?: control_start(fabd, err);
}

int main(int argc, char **argv)
{
	static struct fabd fabd;
	struct wf_error err;

	if (argc != 2 || argv[1][0] == '-') {
		fputs("Usage: fabd SITE\n'fabctl up' and 'fabctl run' start it.\n",
		      stderr);
		return 2;
	}
	signal(SIGPIPE, SIG_IGN);
	if (start(&fabd, argv[1], &err)) {
		fputs(err.text, stdout);
		return EXIT_FAILURE;
	}
	fputs("ready", stdout);
	fflush(stdout);
	dup2(STDERR_FILENO, STDOUT_FILENO);

	for (;;)
		loop_wait(&fabd.loop, fabd.way->turn(&fabd));
}
