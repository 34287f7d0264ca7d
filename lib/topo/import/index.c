// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "topo/import/index.h"
#include "topo/topo.h"

/* The tree holds the keys, so that a plain string can be looked up in it. */
struct item {
	uint32_t value;
	char key[];
};

static int compare_keys(const void *a, const void *b)
{
	return strcmp(a, b);
}

static uint32_t *find_slot(const struct wf_index *index, const char *key)
{
	char **found = tfind(key, &index->root, compare_keys);

	return found ? &container_of(*found, struct item, key)->value : NULL;
}

uint32_t wf_index_find(const struct wf_index *index, const char *key)
{
	const uint32_t *slot = find_slot(index, key);

	return slot ? *slot : WF_NONE;
}

uint32_t *wf_index_slot(struct wf_index *index, const char *key)
{
	uint32_t *slot = find_slot(index, key);
	size_t size = strlen(key) + 1;
	struct item *item;

	if (slot)
		return slot;
	item = malloc(sizeof(*item) + size);
	if (!item)
		return NULL;
	item->value = WF_NONE;
	memcpy(item->key, key, size);
	if (tsearch(item->key, &index->root, compare_keys))
		return &item->value;
	free(item);
	return NULL;
}

static void free_item(void *key)
{
	free(container_of(key, struct item, key));
}

void wf_index_uninit(struct wf_index *index)
{
	tdestroy(index->root, free_item);
	index->root = NULL;
}
