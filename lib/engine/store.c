// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/util.h"
#include "engine/store.h"

#define HUGE_PAGE (2U << 20)
#define FIRST_ROOM 64U
#define MAX_ROOM BIT(31)

void *wf_alloc_lines(size_t count, size_t item_bytes)
{
	size_t bytes = (count * item_bytes / WF_CACHE_LINE + 1) * WF_CACHE_LINE;
	size_t unit = bytes < HUGE_PAGE ? WF_CACHE_LINE : HUGE_PAGE;
	void *lines = aligned_alloc(unit, DIV_ROUND_UP(bytes, unit) * unit);

	if (!lines)
		return NULL;
	/* A large fabric is read all over, and would miss the TLB at each step. */
	if (unit == HUGE_PAGE)
		madvise(lines, bytes, MADV_HUGEPAGE);
	return memset(lines, 0, bytes);
}

bool wf_pool_grow(struct wf_pool *pool, size_t item_bytes)
{
	uint32_t room = 2 * pool->room ?: FIRST_ROOM, id;
	void *items;

	if (pool->room == MAX_ROOM)
		return false;
	items = wf_alloc_lines(room, item_bytes);
	if (!items)
		return false;
	if (pool->items)
		memcpy(items, pool->items, pool->room * item_bytes);
	free(pool->items);
	pool->items = items;
	pool->first_free = pool->room ?: 1;
	pool->room = room;
	for (id = pool->first_free; id < room - 1; id++)
		*wf_pool_link(pool, item_bytes, id) = id + 1;
	return true;
}

static uint32_t home(const struct wf_map *map, uint32_t a, uint32_t b)
{
	uint64_t hash = a * 0x9e3779b97f4a7c15 + b * 0xbf58476d1ce4e5b9;

	return (hash >> 32) * map->room >> 32;
}

static uint32_t probe(const struct wf_map *map, uint32_t a, uint32_t b)
{
	const struct wf_map_entry *entries = map->entries;
	uint32_t i = home(map, a, b);

	while (entries[i].value && (entries[i].a != a || entries[i].b != b))
		i = (i + 1) & (map->room - 1);
	return i;
}

static bool grow_map(struct wf_map *map)
{
	struct wf_map grown = *map;
	uint32_t i;

	if (map->room == MAX_ROOM)
		return false;
	grown.room = 2 * map->room ?: FIRST_ROOM;
	grown.entries = calloc(grown.room, sizeof(*grown.entries));
	if (!grown.entries)
		return false;
	for (i = 0; i < map->room; i++) {
		struct wf_map_entry entry = map->entries[i];

		if (entry.value)
			grown.entries[probe(&grown, entry.a, entry.b)] = entry;
	}
	free(map->entries);
	*map = grown;
	return true;
}

uint32_t *wf_map_at(struct wf_map *map, uint32_t a, uint32_t b)
{
	struct wf_map_entry *entry;

	if (map->nr_entries >= map->room / 4 && !grow_map(map))
		return NULL;
	entry = &map->entries[probe(map, a, b)];
	map->nr_entries += !entry->value;
	entry->a = a;
	entry->b = b;
	return &entry->value;
}

/* Later entries move back into the gap, unless that is before their home. */
void wf_map_remove(struct wf_map *map, uint32_t a, uint32_t b)
{
	struct wf_map_entry *entries = map->entries;
	uint32_t mask = map->room - 1, gap = probe(map, a, b), i;

	for (i = (gap + 1) & mask; entries[i].value; i = (i + 1) & mask) {
		uint32_t wanted = home(map, entries[i].a, entries[i].b);

		if (((i - wanted) & mask) >= ((i - gap) & mask)) {
			entries[gap] = entries[i];
			gap = i;
		}
	}
	entries[gap].value = 0;
	map->nr_entries--;
}

void wf_map_uninit(struct wf_map *map)
{
	free(map->entries);
	*map = (struct wf_map){ 0 };
}
