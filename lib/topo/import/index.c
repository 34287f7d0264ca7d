// SPDX-License-Identifier: MIT
/* A hash table, since hsearch() cannot grow and tsearch() is slow when large. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "topo/import/index.h"
#include "topo/topo.h"

/* On its own, so that a value stays where it is as the table grows. */
struct item {
	uint32_t value;
	char key[];
};

struct wf_bucket {
	struct item *item;
	uint64_t hash;
};

/* FNV-1a, with its better upper half folded into the lower. */
static uint64_t hash_of(const char *key)
{
	uint64_t hash = 0xcbf29ce484222325;

	while (*key)
		hash = (hash ^ (unsigned char)*key++) * 0x100000001b3;
	return hash ^ hash >> 32;
}

/* The bucket that has @key, or else the empty one where it belongs. */
static struct wf_bucket *probe(const struct wf_index *index, const char *key,
			       uint64_t hash)
{
	size_t at;

	for (at = hash;; at++) {
		struct wf_bucket *b = &index->buckets[at & (index->room - 1)];

		if (!b->item || (b->hash == hash && !strcmp(b->item->key, key)))
			return b;
	}
}

static bool grow(struct wf_index *index)
{
	struct wf_index old = *index;
	size_t i;

	index->room = old.room ? 2 * old.room : 16;
	index->buckets = calloc(index->room, sizeof(*index->buckets));
	if (!index->buckets) {
		*index = old;
		return false;
	}
	for (i = 0; i < old.room; i++)
		if (old.buckets[i].item)
			*probe(index, old.buckets[i].item->key,
			       old.buckets[i].hash) = old.buckets[i];
	free(old.buckets);
	return true;
}

uint32_t wf_index_find(const struct wf_index *index, const char *key)
{
	const struct item *item =
		index->room ? probe(index, key, hash_of(key))->item : NULL;

	return item ? item->value : WF_NONE;
}

uint32_t *wf_index_slot(struct wf_index *index, const char *key)
{
	size_t size = strlen(key) + 1;
	uint64_t hash = hash_of(key);
	struct wf_bucket *bucket;

	if (4 * index->count >= 3 * index->room && !grow(index))
		return NULL;
	bucket = probe(index, key, hash);
	if (bucket->item)
		return &bucket->item->value;
	bucket->item = malloc(sizeof(*bucket->item) + size);
	if (!bucket->item)
		return NULL;
	index->count++;
	bucket->hash = hash;
	bucket->item->value = WF_NONE;
	memcpy(bucket->item->key, key, size);
	return &bucket->item->value;
}

void wf_index_uninit(struct wf_index *index)
{
	while (index->room)
		free(index->buckets[--index->room].item);
	free(index->buckets);
	*index = (struct wf_index){};
}
