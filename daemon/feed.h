/* SPDX-License-Identifier: MIT */
#ifndef FABD_FEED_H
#define FABD_FEED_H

#include "daemon/client.h"

/*
 * What the daemon has to tell a client unasked: events, or traced frames. They
 * wait here until the client asks for the next, and past a limit are only
 * counted. So a client that does not read costs the daemon little, and no time.
 */
struct feed {
	struct client *client;
	struct feed *next; /* in a list of the model's */
	struct feed **list;
	json_t *items;
	uint64_t missed;
	bool waiting; /* the client, for an item */
	struct __kernel_timespec patience;

	/* Only for frames; see trace.c. A host of WF_NONE is any. */
	uint64_t serial;
	uint32_t src;
	uint32_t dst;
	uint32_t nr_wanted;
	uint32_t nr_under_way;
};

/* Gives @client a feed, on @list. A connection has at most one. */
int feed_open(struct client *client, struct feed **list, struct wf_error *err);
void feed_close(struct feed *feed);

/* Takes over @item. */
void feed_put(struct feed *feed, json_t *item);
/* Replies as soon as there is an item, or without one after @patience_ms. */
void feed_ask(struct feed *feed, unsigned int patience_ms);

#endif
