// SPDX-License-Identifier: MIT
/*
 * Moving flits in lockstep, in place of the events of switch.c.
 *
 * In a fabric whose cables are all alike, and whose delays and messages all
 * fall on whole flit times, everything happens on a clock. Flits then need no
 * times, and looking at every busy port in every cycle costs less than finding
 * out when to wake it. Heads, tails and hosts are served by the same code
 * either way, and the times that come out are the same.
 *
 * Each count is a byte, so a few vector operations tell which of 64 channels
 * are ready, and a few more on that word arbitrate all their ports at once. A
 * buffer's count of flits moves to the channel that it feeds for as long as it
 * feeds one.
 *
 * Every flit is listed as if it went between two switches. Where it does not,
 * that raises a count that nobody reads (a host has no use for counts of
 * flits), and a mark gets it onto the right list as well.
 *
 * The passes are many and plain, and read a few indices before they use them.
 * A processor that guards against speculative store bypass, as virtual ones
 * often do, holds each load back until it knows where all earlier stores go.
 */
#include <stdlib.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "engine/lockstep.h"

/* Channels are served in blocks, whose state stays in the nearer caches. */
#define BLOCK_WORDS 128U
#define BLOCK_CHANNELS (64 * BLOCK_WORDS)
#define ENDS_AT_ONCE 64U
/* Loops take this many items a time, so lists have as many to spare. */
#define STRIDE 4U

/* Which of 64 bytes are 0 in @a or in @b, once masked with @mask. */
static inline uint64_t zero_bytes(const uint8_t *a, const uint8_t *b,
				  uint8_t mask)
{
	uint64_t bits = 0;
	unsigned int i;

#ifdef __SSE2__
#pragma GCC unroll 8
	for (i = 0; i < 64; i += 16) {
		__m128i least = _mm_min_epu8(*(const __m128i *)&a[i],
					     *(const __m128i *)&b[i]);

		least &= _mm_set1_epi8((char)mask);
		bits |= (uint64_t)_mm_movemask_epi8(
				_mm_cmpeq_epi8(least, _mm_setzero_si128()))
			<< i;
	}
#else
	for (i = 0; i < 64; i++)
		bits |= (uint64_t) !(min(a[i], b[i]) & mask) << i;
#endif
	return bits;
}

/* A word as a row of fields, one for the VCs of each port. */
struct fields {
	uint64_t low, top; /* the lowest and the highest bit of each */
	unsigned int top_shift;
};

/* All bits of each field that has any. */
static inline uint64_t nonzero(struct fields f, uint64_t bits)
{
	uint64_t tops = (((bits & ~f.top) + ~f.top) | bits) & f.top;

	return (tops - (tops >> f.top_shift)) | tops;
}

/* Round-robin: of each port's @ready VCs, the first that is in @later, or else the first. */
static inline uint64_t arbitrate(struct fields f, uint64_t ready,
				 uint64_t *later)
{
	uint64_t ahead = ready & *later, served = nonzero(f, ready);
	uint64_t turn = ahead | (ready & ~nonzero(f, ahead));
	/* The top bits keep each borrow within its field. */
	uint64_t up_to_first = (turn | f.top) ^ ((turn | f.top) - f.low);

	*later = (*later | served) ^ (served & up_to_first);
	return turn & up_to_first;
}

/* Channels to be served alike: those of @mask in each of some words. */
struct span {
	uint32_t word, end;
	uint64_t mask;
	enum wf_step_effect effect; /* of their flits, unless they go to a host */
};

/* Sets a bit in @grants for each channel of @span that sends. */
static void find_grants(const struct wf_engine *e, struct span span,
			uint64_t *grants)
{
	const struct wf_lockstep *step = e->lockstep;
	const uint8_t *credits = step->credits;
	const uint8_t *flits = span.effect == WF_STEP_INJECTED ? credits :
								 step->flits;
	struct wf_step_word *words = step->words;
	unsigned int width = BIT(e->vc_shift);
	uint64_t low = UINT64_MAX / ((1ULL << width) - 1);
	struct fields fields = { low, low << (width - 1), width - 1 };
	size_t word;

	for (word = span.word; word < span.end; word++) {
		uint64_t ready = words[word].open & span.mask;

		if (ready) {
			ready &= ~zero_bytes(&flits[64 * word],
					     &credits[64 * word], UINT8_MAX);
			ready = arbitrate(fields, ready, &words[word].later);
		}
		*grants++ = ready;
	}
	*grants = 0;
}

/* Most words have a few bits, and a loop over just those would be mispredicted. */
static size_t list_grants(struct span span, const uint64_t *grants,
			  uint32_t *ids)
{
	uint64_t coming = *grants;
	uint32_t first, i;
	size_t nr = 0;

	for (first = 64 * span.word; first < 64 * span.end; first += 64) {
		uint64_t bits = coming;

		coming = *++grants;

		do {
			uint32_t *next = &ids[nr];

#pragma GCC unroll 8
			for (i = 0; i < STRIDE; i++) {
				next[i] = first +
					  __builtin_ctzll(bits | 1ULL << 63);
				nr += bits != 0;
				bits &= bits - 1;
			}
		} while (bits);
	}
	return nr;
}

static inline void send_flit(uint8_t *flits, uint8_t *credits,
			     struct wf_step_lane *lanes, size_t id,
			     uint32_t *credit_to, uint8_t *marks)
{
	*credit_to = lanes[id].credit_to;
	*marks = lanes[id].marks + WF_STEP_AT_END * !--lanes[id].countdown;
	flits[id]--;
	credits[id]--;
}

static void send_flits(const struct wf_lockstep *step, const uint32_t *ids,
		       size_t nr, uint32_t *credit_to, uint8_t *marks)
{
	uint8_t *flits = step->flits, *credits = step->credits;
	struct wf_step_lane *lanes = step->lanes;
	uint32_t next[STRIDE];
	size_t i, j;

	for (i = 0; i + STRIDE <= nr; i += STRIDE) {
#pragma GCC unroll 8
		for (j = 0; j < STRIDE; j++)
			next[j] = ids[i + j];
#pragma GCC unroll 8
		for (j = 0; j < STRIDE; j++)
			send_flit(flits, credits, lanes, next[j],
				  &credit_to[i + j], &marks[i + j]);
	}
	for (; i < nr; i++)
		send_flit(flits, credits, lanes, ids[i], &credit_to[i],
			  &marks[i]);
	memset(&marks[nr], 0, 64);
}

/* Adds to @list, with @offset, those of @items that have @mark. */
static inline void pick(struct wf_step_list *list, const uint32_t *items,
			const uint8_t *marks, size_t nr, uint8_t mark,
			uint32_t offset)
{
	size_t n = list->nr, i;
	uint64_t bits;

	for (i = 0; i < nr; i += 64)
		for (bits = ~zero_bytes(&marks[i], &marks[i], mark); bits;
		     bits &= bits - 1)
			list->items[n++] =
				items[i + __builtin_ctzll(bits)] + offset;
	list->nr = n;
}

/* Raises the counts that @list names, through @map if @mapped. */
static inline void raise_counts(uint8_t *counts, bool mapped,
				const uint32_t *map, struct wf_step_list *list)
{
	const uint32_t *items = list->items;
	size_t nr = list->nr, i, j;
	uint32_t next[2 * STRIDE];

	for (i = 0; i + 2 * STRIDE <= nr; i += 2 * STRIDE) {
#pragma GCC unroll 8
		for (j = 0; j < 2 * STRIDE; j++)
			next[j] = mapped ? map[items[i + j]] : items[i + j];
#pragma GCC unroll 8
		for (j = 0; j < 2 * STRIDE; j++)
			counts[next[j]]++;
	}
	for (; i < nr; i++)
		counts[mapped ? map[items[i]] : items[i]]++;
	list->nr = 0;
}

static void take_effect(struct wf_lockstep *step, uint64_t cycle)
{
	struct wf_step_list *lists = step->lists[cycle & (step->nr_cycles - 1)];
	unsigned int effect;

	for (effect = 0; effect < WF_STEP_EJECTED; effect++)
		raise_counts(step->flits, true, step->flits_to, &lists[effect]);
	for (; effect < WF_STEP_EFFECTS; effect++)
		raise_counts(step->flits, false, NULL, &lists[effect]);
}

/* The list that will take effect as long after @cycle as its delay says. */
static struct wf_step_list *list_for(struct wf_lockstep *step, uint64_t cycle,
				     enum wf_step_effect effect)
{
	cycle += step->delays[effect];
	return &step->lists[cycle & (step->nr_cycles - 1)][effect];
}

/* A host has offered its packet on all VCs, and now keeps to channel @id. */
static void keep_to(const struct wf_engine *e, uint32_t id)
{
	uint32_t first = id - wf_channel_vc(e, id);

	e->lockstep->words[id / 64].open &=
		~((uint64_t)e->all_vcs << first % 64) | 1ULL << id % 64;
}

static void close_channel(struct wf_engine *e, uint32_t id)
{
	struct wf_channel *out = &e->channels[id];
	struct wf_lockstep *step = e->lockstep;

	step->words[id / 64].open &= ~(1ULL << id % 64);
	e->outputs[id >> e->vc_shift].flits += out->left;
	out->left = 0;
	if (id >= e->nr_host_channels) {
		step->flits_to[out->holder] =
			2 * step->nr_channels + out->holder;
		step->spare[out->holder] = step->flits[id];
	}
}

/* A channel's @left stays at the packet's length until its tail has gone. */
static void serve_ends(struct wf_engine *e, uint64_t time_ps, uint32_t *ends,
		       size_t nr)
{
	uint32_t *heads = ends, tails[ENDS_AT_ONCE] = { 0 };
	struct wf_lockstep *step = e->lockstep;
	size_t nr_heads = 0, nr_tails = 0, i;

	for (i = 0; i < nr; i++) {
		__builtin_prefetch(&e->channels[ends[i]]);
		__builtin_prefetch(&e->outputs[ends[i] >> e->vc_shift]);
	}
	for (i = 0; i < nr; i++) {
		uint32_t id = ends[i];
		struct wf_channel *out = &e->channels[id];

		heads[nr_heads] = id;
		nr_heads += out->fresh;
		tails[nr_tails] = id;
		nr_tails += !out->fresh | (out->left == 1);
		step->lanes[id].countdown = out->left - 1;
		out->fresh = false;
		out->ready_ps = time_ps;
		e->outputs[id >> e->vc_shift].free_ps =
			time_ps + step->cycle_ps;
	}
	for (i = 0; i < nr_heads && heads[i] < e->nr_host_channels; i++)
		keep_to(e, heads[i]);
	wf_heads_granted(e, heads, nr_heads);
	for (i = 0; i < nr_tails; i++)
		close_channel(e, tails[i]);
	wf_tails_granted(e, tails, nr_tails);
}

/* Returns whether any flit moved. */
static bool serve_block(struct wf_engine *e, uint64_t cycle, struct span block)
{
	struct wf_lockstep *step = e->lockstep;
	struct wf_step_list *flits = list_for(step, cycle, block.effect);
	struct wf_step_list *credits = list_for(step, cycle, WF_STEP_CREDITS);
	uint32_t *ids = &flits->items[flits->nr], end_ids[BLOCK_CHANNELS];
	uint32_t *credit_to = &credits->items[credits->nr];
	_Alignas(16) uint8_t marks[BLOCK_CHANNELS + 64];
	struct wf_step_list ends = { end_ids, 0 };
	uint64_t grants[BLOCK_WORDS + 1];
	size_t nr, i;

	find_grants(e, block, grants);
	nr = list_grants(block, grants, ids);
	if (!nr)
		return false;
	send_flits(step, ids, nr, credit_to, marks);
	flits->nr += nr;
	if (block.effect == WF_STEP_FORWARDED) {
		credits->nr += nr;
		pick(list_for(step, cycle, WF_STEP_HOST_CREDITS), credit_to,
		     marks, nr, WF_STEP_FROM_HOST, step->nr_channels);
		pick(list_for(step, cycle, WF_STEP_EJECTED), ids, marks, nr,
		     WF_STEP_TO_HOST, step->nr_channels);
	}
	pick(&ends, ids, marks, nr, WF_STEP_AT_END, 0);
	for (i = 0; i < ends.nr; i += ENDS_AT_ONCE)
		serve_ends(e, cycle * step->cycle_ps, &end_ids[i],
			   min(ends.nr - i, (size_t)ENDS_AT_ONCE));
	return true;
}

static bool serve_span(struct wf_engine *e, uint64_t cycle, struct span span)
{
	uint32_t end = span.end;
	bool moved = false;

	for (; span.word < end; span.word = span.end) {
		span.end = min(span.word + BLOCK_WORDS, end);
		moved |= serve_block(e, cycle, span);
	}
	return moved;
}

void wf_lockstep_cycle(struct wf_engine *e, const struct wf_event *event,
		       const struct wf_event *end)
{
	struct wf_lockstep *step = e->lockstep;
	/* The word in which the hosts' channels end and the switches' begin. */
	uint32_t mixed = e->nr_host_channels / 64, i;
	uint64_t of_hosts = (1ULL << e->nr_host_channels % 64) - 1;
	const struct span spans[] = {
		{ 0, mixed, UINT64_MAX, WF_STEP_INJECTED },
		{ mixed, mixed + !!of_hosts, of_hosts, WF_STEP_INJECTED },
		{ mixed, mixed + !!of_hosts, ~of_hosts, WF_STEP_FORWARDED },
		{ mixed + !!of_hosts, step->nr_channels / 64, UINT64_MAX,
		  WF_STEP_FORWARDED },
	};
	uint64_t time_ps = wf_event_ps(&e->cal, event);
	uint64_t cycle = time_ps / step->cycle_ps;
	bool moved = false;

	take_effect(step, cycle);
	for (i = 0; i < ARRAY_SIZE(spans); i++)
		moved |= serve_span(e, cycle, spans[i]);

	/* With nothing on its way, only a newly opened channel can move. */
	step->quiet_cycles = moved ? 0 : step->quiet_cycles + 1;
	step->running = step->quiet_cycles < step->nr_cycles;
	if (step->running)
		wf_post(&e->cal, WF_EV_CYCLE, time_ps + step->cycle_ps, 0);
}

uint64_t wf_lockstep_uncounted_flits(const struct wf_engine *e,
				     uint32_t port_id)
{
	uint64_t flits = 0;
	unsigned int vc;

	for (vc = 0; vc < e->params->vcs; vc++) {
		uint32_t id = wf_channel_id(e, port_id, vc);

		if (e->channels[id].left && !e->channels[id].fresh)
			flits += e->channels[id].left -
				 e->lockstep->lanes[id].countdown;
	}
	return flits;
}

/* A delay in cycles. One that is not whole, or is too long, spoils the clock. */
static uint32_t to_cycles(struct wf_lockstep *step, uint64_t time_ps)
{
	if (time_ps % step->cycle_ps ||
	    time_ps / step->cycle_ps >= WF_STEP_CYCLES)
		step->nr_cycles = 0;
	while (step->nr_cycles && step->nr_cycles <= time_ps / step->cycle_ps)
		step->nr_cycles *= 2;
	return time_ps / step->cycle_ps;
}

static bool find_clock(const struct wf_engine *e, struct wf_lockstep *step)
{
	uint32_t *delays = step->delays, i;

	step->cycle_ps = e->links[0].flit_ps;
	step->nr_cycles = 1;
	for (i = 1; i < e->nr_links; i++) {
		const struct wf_link *link = &e->links[i];
		unsigned int effect = WF_STEP_FORWARDED - link->from_host +
				      wf_link_to_host(link);

		if (delays[effect] || link->flit_ps != step->cycle_ps ||
		    (link->from_host && wf_link_to_host(link)))
			return false;
		delays[effect] = to_cycles(step, link->effect_ps);
		if (effect != WF_STEP_EJECTED)
			delays[WF_STEP_CREDITS + link->from_host] =
				to_cycles(step, link->credit_ps);
		to_cycles(step, link->flight_ps);
	}
	to_cycles(step, e->params->route_ps);
	to_cycles(step, e->params->vc_alloc_ps);
	return step->nr_cycles && delays[WF_STEP_EJECTED];
}

static bool allocate_counts(const struct wf_engine *e, struct wf_lockstep *step)
{
	size_t nr = DIV_ROUND_UP(e->nothing, 64) * 64,
	       room = e->bin + 1 + STRIDE;
	uint32_t *memory;
	unsigned int i, effect;

	step->nr_channels = nr;
	step->flits = wf_alloc_lines(nr, 3);
	step->words = wf_alloc_lines(nr / 64, sizeof(*step->words));
	step->lanes = wf_alloc_lines(nr, sizeof(*step->lanes));
	step->flits_to = wf_alloc_lines(nr, sizeof(*step->flits_to));
	/* Only the start of each list is ever touched. */
	step->list_memory = memory = calloc(
		room * step->nr_cycles * WF_STEP_EFFECTS, sizeof(*memory));
	if (!step->flits || !step->words || !step->lanes || !step->flits_to ||
	    !memory)
		return false;
	step->credits = step->flits + nr;
	step->spare = step->credits + nr;
	for (i = 0; i < step->nr_cycles; i++)
		for (effect = 0; effect < WF_STEP_EFFECTS;
		     effect++, memory += room)
			step->lists[i][effect].items = memory;
	return true;
}

static void fill_counts(const struct wf_engine *e, struct wf_lockstep *step)
{
	uint32_t id;

	memset(step->credits, (int)e->params->buffer_flits, e->nothing);
	for (id = 0; id < e->nothing; id++) {
		step->flits_to[id] = 2 * step->nr_channels + id;
		if (wf_link_to_host(e->outputs[id >> e->vc_shift].link))
			step->lanes[id].marks = WF_STEP_TO_HOST;
	}
}

int wf_lockstep_new(struct wf_engine *e, struct wf_error *err)
{
	struct wf_lockstep *step;

	if (!(e->ops.flags & WF_ENGINE_CLOCKED) || e->cut_through ||
	    e->count_stalls || wf_has_private_vcs(e) ||
	    e->params->buffer_flits > UINT8_MAX || e->nothing > UINT32_MAX / 4)
		return 0;
	step = calloc(1, sizeof(*step));
	if (!step)
		return wf_no_memory(err);
	if (!find_clock(e, step)) {
		free(step);
		return 0;
	}
	e->lockstep = step;
	if (!allocate_counts(e, step))
		return wf_no_memory(err);
	fill_counts(e, step);
	return 0;
}

void wf_lockstep_del(struct wf_lockstep *step)
{
	if (!step)
		return;
	free(step->list_memory);
	free(step->flits_to);
	free(step->lanes);
	free(step->words);
	free(step->flits);
	free(step);
}
