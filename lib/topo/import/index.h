/* SPDX-License-Identifier: MIT */
#ifndef WF_INDEX_H
#define WF_INDEX_H

#include <stddef.h>
#include <stdint.h>

/* A map from strings to numbers. All zeroes is an empty one. */
struct wf_index {
	struct wf_bucket *buckets;
	size_t room; /* 0, or a power of two */
	size_t count;
};

/*
 * Where the number for @key is kept, until the index goes. That of a new key
 * is WF_NONE. Returns NULL without memory.
 */
uint32_t *wf_index_slot(struct wf_index *index, const char *key);
/* WF_NONE for an unknown key. */
uint32_t wf_index_find(const struct wf_index *index, const char *key);
void wf_index_uninit(struct wf_index *index);

#endif
