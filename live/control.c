// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "live/control.h"

/* A socket's address is short, so it goes by a descriptor of the directory. */
static int open_socket(const struct wf_site *site, bool server,
		       struct wf_error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int dir = open(site->dir.s, O_PATH | O_CLOEXEC);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr *to = (struct sockaddr *)&address;
	bool failed;

	snprintf(address.sun_path, sizeof(address.sun_path),
		 "/proc/self/fd/%d/" WF_SITE_CONTROL, dir);
	if (server) {
		unlink(address.sun_path);
		failed = bind(fd, to, sizeof(address)) || listen(fd, SOMAXCONN);
	} else {
		failed = connect(fd, to, sizeof(address));
	}
	if (failed) {
		wf_error_set(err, "cannot open the control socket of '%s': %m",
			     site->name);
		close(fd);
		fd = -EPIPE;
	}
	close(dir);
	return fd;
}

int wf_control_listen(const struct wf_site *site, struct wf_error *err)
{
	return open_socket(site, true, err);
}

int wf_control_connect(const struct wf_site *site, struct wf_error *err)
{
	return open_socket(site, false, err);
}

static int send_piece(const char *text, size_t len, void *fd)
{
	return send(*(int *)fd, text, len, MSG_NOSIGNAL) == (ssize_t)len ? 0 : -1;
}

/* Only one reply is ever on its way, so reading ahead takes nothing else. */
static size_t receive_piece(void *buffer, size_t room, void *fd)
{
	return read(*(int *)fd, buffer, room);
}

int wf_control_call(int fd, json_t *request, json_t **reply,
		    struct wf_error *err)
{
	json_t *answer = NULL, *refusal;
	int ret = 0;

	if (!json_dump_callback(request, send_piece, &fd, JSON_COMPACT) &&
	    !send_piece("\n", 1, &fd))
		answer = json_load_callback(receive_piece, &fd,
					    JSON_DISABLE_EOF_CHECK, NULL);
	json_decref(request);
	if (!answer)
		return wf_fail(err, EPIPE, "the fabric's daemon has died");
	refusal = json_object_get(answer, "error");
	if (refusal)
		ret = wf_fail(err, EPERM, "%s", json_string_value(refusal));
	if (!ret && reply)
		*reply = answer;
	else
		json_decref(answer);
	return ret;
}
