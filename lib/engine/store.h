/* SPDX-License-Identifier: MIT */
#ifndef WF_STORE_H
#define WF_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WF_CACHE_LINE 64U

/* Zeroed and aligned to a cache line; for free(). */
void *wf_alloc_lines(size_t count, size_t item_bytes);

/*
 * Items known by 32-bit numbers, of which 0 means none. Taking one can move
 * them all. A free item's first word links it to the next.
 */
struct wf_pool {
	void *items;
	uint32_t room;
	uint32_t first_free;
	uint32_t nr_taken;
};

bool wf_pool_grow(struct wf_pool *pool, size_t item_bytes);

static inline uint32_t *wf_pool_link(struct wf_pool *pool, size_t item_bytes,
				     uint32_t id)
{
	return (uint32_t *)((char *)pool->items + id * item_bytes);
}

/* Returns 0 without memory. */
static inline uint32_t wf_pool_get(struct wf_pool *pool, size_t item_bytes)
{
	uint32_t id;

	if (!pool->first_free && !wf_pool_grow(pool, item_bytes))
		return 0;
	id = pool->first_free;
	pool->first_free = *wf_pool_link(pool, item_bytes, id);
	pool->nr_taken++;
	return id;
}

static inline void wf_pool_put(struct wf_pool *pool, size_t item_bytes,
			       uint32_t id)
{
	*wf_pool_link(pool, item_bytes, id) = pool->first_free;
	pool->first_free = id;
	pool->nr_taken--;
}

/* From a pair of numbers to a value that is not 0. All zeroes is empty. */
struct wf_map {
	struct wf_map_entry {
		uint32_t a, b;
		uint32_t value;
	} * entries;
	uint32_t room;
	uint32_t nr_entries;
};

/*
 * Where the pair's value is kept, until the map next changes. A new pair has 0,
 * which the caller must replace. Returns NULL without memory.
 */
uint32_t *wf_map_at(struct wf_map *map, uint32_t a, uint32_t b);
/* The pair must be there. */
void wf_map_remove(struct wf_map *map, uint32_t a, uint32_t b);
void wf_map_uninit(struct wf_map *map);

#endif
