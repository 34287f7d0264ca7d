// SPDX-License-Identifier: MIT
/* The daemon's end of the control socket. It never blocks on a client. */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/util.h"
#include "daemon/client.h"
#include "live/control.h"

#define MAX_REQUEST_BYTES (1U << 20)

struct listener {
	struct request request;
	struct fabd *fabd;
	int fd;
};

static void on_received(struct request *request, int result);
static void on_sent(struct request *request, int result);

static void receive_more(struct client *client)
{
	client->request.done = on_received;
	io_uring_prep_recv(loop_sqe(&client->fabd->loop, &client->request),
			   client->fd, client->buffer + client->done_bytes,
			   MAX_REQUEST_BYTES - client->done_bytes, 0);
}

static void await_request(struct client *client)
{
	free(client->buffer);
	client->buffer = must_have(malloc(MAX_REQUEST_BYTES));
	client->done_bytes = 0;
	receive_more(client);
}

static void send_more(struct client *client)
{
	client->request.done = on_sent;
	io_uring_prep_send(loop_sqe(&client->fabd->loop, &client->request),
			   client->fd, client->buffer + client->done_bytes,
			   client->reply_bytes - client->done_bytes,
			   MSG_NOSIGNAL);
}

static void client_del(struct client *client)
{
	ops_forget(client);
	close(client->fd);
	free(client->buffer);
	free(client);
}

void client_reply(struct client *client, json_t *reply)
{
	free(client->buffer);
	client->buffer = must_have(json_dumps(reply, JSON_COMPACT));
	json_decref(reply);
	client->reply_bytes = strlen(client->buffer) + 1;
	client->buffer[client->reply_bytes - 1] = '\n';
	client->done_bytes = 0;
	send_more(client);
}

void client_refuse(struct client *client, const struct wf_error *err)
{
	/* An error can quote a file's bytes, which need not be UTF-8. */
	json_t *text = json_string(err->text) ?: json_string("refused");

	client_reply(client, json_pack("{so}", "error", text));
}

static void on_sent(struct request *request, int result)
{
	struct client *client = container_of(request, struct client, request);

	if (result <= 0) {
		client_del(client);
		return;
	}
	client->done_bytes += result;
	if (client->done_bytes < client->reply_bytes)
		send_more(client);
	else
		await_request(client);
}

static void on_received(struct request *request, int result)
{
	struct client *client = container_of(request, struct client, request);
	json_t *message;

	/* A request that fills the buffer ends here too, by a read of 0. */
	if (result <= 0) {
		client_del(client);
		return;
	}
	client->done_bytes += result;
	if (client->buffer[client->done_bytes - 1] != '\n') {
		receive_more(client);
		return;
	}
	message = json_loadb(client->buffer, client->done_bytes, 0, NULL);
	ops_serve(client, message);
	json_decref(message);
}

static void accept_next(struct listener *listener)
{
	io_uring_prep_accept(loop_sqe(&listener->fabd->loop,
				      &listener->request),
			     listener->fd, NULL, NULL, SOCK_CLOEXEC);
}

static void on_accepted(struct request *request, int fd)
{
	struct listener *listener =
		container_of(request, struct listener, request);

	if (fd >= 0) {
		struct client *client = must_have(calloc(1, sizeof(*client)));

		client->fabd = listener->fabd;
		client->fd = fd;
		await_request(client);
	}
	accept_next(listener);
}

int control_start(struct fabd *fabd, struct wf_error *err)
{
	static struct listener listener = { .request.done = on_accepted };

	listener.fabd = fabd;
	listener.fd = wf_control_listen(&fabd->site, err);
	if (listener.fd < 0)
		return listener.fd;
	accept_next(&listener);
	return 0;
}
