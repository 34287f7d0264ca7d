// SPDX-License-Identifier: MIT
/*
 * A client that waits has a timeout pending, which an item cuts short. Its end
 * sends the reply either way, so one that has hung up is soon found out.
 */
#include <stdlib.h>

#include "base/util.h"
#include "daemon/feed.h"

#define MAX_ITEMS 1024
#define MAX_PATIENCE_MS 1000U

int feed_open(struct client *client, struct feed **list, struct wf_error *err)
{
	static uint64_t serial;

	if (client->feed)
		return wf_fail(err, EBUSY, "a connection has one feed");
	client->feed = must_have(malloc(sizeof(*client->feed)));
	*client->feed = (struct feed){
		.client = client,
		.next = *list,
		.list = list,
		.items = json_array(),
		.serial = serial++,
	};
	*list = client->feed;
	return 0;
}

void feed_close(struct feed *feed)
{
	struct feed **link = feed->list;

	while (*link != feed)
		link = &(*link)->next;
	*link = feed->next;
	json_decref(feed->items);
	free(feed);
}

static void ignore(struct request *request, int result)
{
}

void feed_put(struct feed *feed, json_t *item)
{
	static struct request removal = { ignore };
	struct client *client = feed->client;

	if (json_array_size(feed->items) < MAX_ITEMS)
		json_array_append(feed->items, item);
	else
		feed->missed++;
	json_decref(item);
	if (feed->waiting)
		io_uring_prep_timeout_remove(loop_sqe(&client->fabd->loop,
						      &removal),
					     (uintptr_t)&client->request, 0);
	feed->waiting = false;
}

static void reply(struct request *request, int result)
{
	struct client *client = container_of(request, struct client, request);
	struct feed *feed = client->feed;

	client_reply(client, json_pack("{so sI}", "items", feed->items,
				       "missed", (json_int_t)feed->missed));
	feed->items = json_array();
	feed->missed = 0;
	feed->waiting = false;
}

void feed_ask(struct feed *feed, unsigned int patience_ms)
{
	struct client *client = feed->client;

	patience_ms = min(patience_ms, MAX_PATIENCE_MS);
	if (json_array_size(feed->items) || !patience_ms) {
		reply(&client->request, 0);
		return;
	}
	feed->waiting = true;
	feed->patience.tv_sec = patience_ms / 1000;
	feed->patience.tv_nsec = patience_ms % 1000 * 1000000L;
	client->request.done = reply;
	io_uring_prep_timeout(loop_sqe(&client->fabd->loop, &client->request),
			      &feed->patience, 0, 0);
}
