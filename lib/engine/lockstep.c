// SPDX-License-Identifier: MIT
/*
 * Moving flits in lockstep, in place of the events of switch.c.
 *
 * In a fabric whose cables are all alike, and whose delays and messages all
 * fall on whole flit times, everything happens on a clock. Flits then need no
 * times, and a busy port can simply be looked at in every cycle, which costs
 * less than finding out when to wake it. Heads, tails and hosts are served by
 * the same code either way, and the times that come out are the same.
 *
 * A port's counts are a byte per VC in one word, so a few operations find all
 * its ready VCs. A buffer's count of flits moves to the VC that it feeds for as
 * long as it feeds one. A host's VCs are never short of flits: the credit for
 * each flit that they send goes to their own count.
 */
#include <stdlib.h>

#include "engine/lockstep.h"

#define MAX_VCS 8U
#define MAX_COUNT 127U
#define EACH_BYTE 0x0101010101010101ULL
/* Ports are served in blocks, whose state stays in the nearest cache. */
#define BLOCK_WORDS 32U
#define BLOCK_PORTS (64 * BLOCK_WORDS)

static inline uint64_t ready_vcs(const struct wf_step_port *port)
{
	return (port->flits + MAX_COUNT * EACH_BYTE) &
	       (port->credits + MAX_COUNT * EACH_BYTE) & port->open;
}

static struct wf_step_list *list_at(struct wf_lockstep *step, uint64_t cycle,
				    unsigned int kind)
{
	return &step->lists[cycle & (step->nr_cycles - 1)][kind];
}

static void take_effect(struct wf_lockstep *step, uint64_t cycle)
{
	struct wf_step_list *list = list_at(step, cycle, WF_STEP_FLITS);
	const uint32_t *flits_to = step->flits_to, *item, *end = list->end;
	uint8_t *counts = wf_step_count(step, 0);
	unsigned int kind;

#pragma GCC unroll 4
	for (item = list->start; item < end; item++)
		counts[flits_to[*item]]++;
	list->end = list->start;
	for (kind = WF_STEP_CREDITS; kind < WF_STEP_LISTS; kind++) {
		list = list_at(step, cycle, kind);
		end = list->end;
#pragma GCC unroll 4
		for (item = list->start; item < end; item++)
			counts[*item / 2]++;
		list->end = list->start;
	}
}

static size_t find_ready(const struct wf_step_port *ports, const uint64_t *busy,
			 uint32_t word, uint32_t end, uint32_t *ready)
{
	size_t n = 0;

	for (; word < end; word++) {
		uint64_t bits;

		for (bits = busy[word]; bits; bits &= bits - 1) {
			uint32_t id = 64 * word + __builtin_ctzll(bits);

			ready[n] = id;
			n += ready_vcs(&ports[id]) != 0;
		}
	}
	return n;
}

/* Sends a flit from each of @nr ports, and lists the channels in @sent. */
static void grant(struct wf_step_port *ports, unsigned int vc_shift,
		  const uint32_t *ready, size_t nr, uint32_t *sent)
{
	size_t i;

	for (i = 0; i < nr; i++) {
		struct wf_step_port *port = &ports[ready[i]];
		uint64_t vcs = ready_vcs(port), later = vcs & port->later;
		uint64_t turn = later ?: vcs, bit = turn & -turn;

		port->flits -= bit >> 7;
		port->credits -= bit >> 7;
		port->later = -2 * bit;
		sent[i] = (ready[i] << vc_shift) + __builtin_ctzll(turn) / 8U;
	}
}

/* Returns how many of the flits are heads or tails, with those in @ends. */
static size_t send_credits(struct wf_lockstep *step, uint64_t cycle,
			   const uint32_t *sent, size_t nr, uint32_t *ends)
{
	struct wf_step_list *switches =
		list_at(step, cycle + step->credit_cycles, WF_STEP_CREDITS);
	struct wf_step_list *hosts = list_at(
		step, cycle + step->host_credit_cycles, WF_STEP_HOST_CREDITS);
	uint32_t *to_switches = switches->end, *to_hosts = hosts->end;
	struct wf_step_lane *lanes = step->lanes;
	size_t nr_hosts = 0, nr_ends = 0, i;

	for (i = 0; i < nr; i++) {
		uint32_t id = sent[i], credit_to = lanes[id].credit_to;
		bool is_end = !--lanes[id].countdown;

		to_switches[i - nr_hosts] = credit_to;
		to_hosts[nr_hosts] = credit_to;
		nr_hosts += credit_to & 1;
		ends[nr_ends] = id;
		nr_ends += is_end;
	}
	switches->end += nr - nr_hosts;
	hosts->end += nr_hosts;
	return nr_ends;
}

static void close_channel(struct wf_engine *e, unsigned int class, uint32_t id)
{
	struct wf_lockstep *step = e->lockstep;
	const struct wf_channel *out = &e->channels[id];
	uint32_t port_id = id >> e->vc_shift;
	struct wf_step_port *port = &step->ports[port_id];

	port->open &= ~wf_step_vc_bit(e, id);
	step->busy[class][port_id / 64] ^= (uint64_t)!port->open
					   << port_id % 64;
	e->outputs[port_id].flits += out->left;
	if (class != WF_STEP_INJECT) {
		uint32_t spare = step->spare_offset + out->holder;

		step->flits_to[out->holder] = spare;
		*wf_step_count(step, spare) =
			*wf_step_count(step, wf_step_flits_offset(e, id));
	}
}

/* A channel's @left stays at the packet's length until its tail has gone. */
static void serve_ends(struct wf_engine *e, unsigned int class,
		       uint64_t time_ps, const uint32_t *ends, size_t nr)
{
	uint32_t heads[BLOCK_PORTS + 1], tails[BLOCK_PORTS + 1];
	struct wf_lockstep *step = e->lockstep;
	size_t nr_heads = 0, nr_tails = 0, i;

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
	/* A host has offered its packet on all VCs, and now keeps to one. */
	for (i = 0; class == WF_STEP_INJECT && i < nr_heads; i++)
		step->ports[heads[i] >> e->vc_shift].open =
			wf_step_vc_bit(e, heads[i]);
	for (i = 0; i < nr_tails; i++) {
		close_channel(e, class, tails[i]);
		e->channels[tails[i]].left = 0;
	}
	wf_heads_granted(e, heads, nr_heads);
	wf_tails_granted(e, tails, nr_tails);
}

static size_t serve_class(struct wf_engine *e, unsigned int class,
			  uint64_t cycle)
{
	struct wf_lockstep *step = e->lockstep;
	struct wf_step_list *flits = list_at(
		step, cycle + step->effect_cycles[class], WF_STEP_FLITS);
	const uint32_t *first = flits->end;
	uint32_t ids[BLOCK_PORTS + 1], word;

	for (word = 0; word < step->nr_words[class]; word += BLOCK_WORDS) {
		uint32_t end = min(word + BLOCK_WORDS, step->nr_words[class]);
		size_t nr = find_ready(step->ports, step->busy[class], word,
				       end, ids);
		size_t nr_ends;

		if (!nr)
			continue;
		grant(step->ports, e->vc_shift, ids, nr, flits->end);
		nr_ends = send_credits(step, cycle, flits->end, nr, ids);
		flits->end += nr;
		serve_ends(e, class, cycle * step->cycle_ps, ids, nr_ends);
	}
	return flits->end - first;
}

void wf_lockstep_cycle(struct wf_engine *e, const struct wf_event *event,
		       const struct wf_event *end)
{
	struct wf_lockstep *step = e->lockstep;
	uint64_t time_ps = wf_event_ps(&e->cal, event);
	uint64_t cycle = time_ps / step->cycle_ps;
	unsigned int class;
	size_t sent = 0;

	take_effect(step, cycle);
	for (class = 0; class < WF_STEP_CLASSES; class ++)
		sent += serve_class(e, class, cycle);

	/* With nothing on its way, only a newly opened channel can move. */
	step->quiet_cycles = sent ? 0 : step->quiet_cycles + 1;
	step->running = step->quiet_cycles < step->nr_cycles;
	if (step->running)
		wf_post(&e->cal, WF_EV_CYCLE, time_ps + step->cycle_ps, 0);
}

uint64_t wf_lockstep_uncounted_flits(const struct wf_engine *e,
				     uint32_t port_id)
{
	uint64_t open = e->lockstep->ports[port_id].open, flits = 0;

	for (; open; open &= open - 1) {
		uint32_t id =
			wf_channel_id(e, port_id, __builtin_ctzll(open) / 8);

		if (!e->channels[id].fresh)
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
	const struct wf_link *links[WF_STEP_CLASSES] = { NULL };
	uint32_t i;

	step->cycle_ps = e->links[0].flit_ps;
	step->nr_cycles = 1;
	for (i = 1; i < e->nr_links; i++) {
		const struct wf_link *link = &e->links[i];
		unsigned int class = wf_step_class(link);

		if (links[class] || link->flit_ps != step->cycle_ps ||
		    (link->from_host && wf_link_to_host(link)))
			return false;
		links[class] = link;
		step->effect_cycles[class] = to_cycles(step, link->effect_ps);
		to_cycles(step, link->flight_ps);
		if (class == WF_STEP_INJECT)
			step->host_credit_cycles =
				to_cycles(step, link->credit_ps);
		else if (class == WF_STEP_FORWARD)
			step->credit_cycles = to_cycles(step, link->credit_ps);
	}
	to_cycles(step, e->params->route_ps);
	to_cycles(step, e->params->vc_alloc_ps);
	return step->nr_cycles && links[WF_STEP_EJECT];
}

static bool allocate_counts(const struct wf_engine *e, struct wf_lockstep *step)
{
	size_t nr_ports = e->bin + 1, room = nr_ports + 1;
	unsigned int i, kind;

	step->spare_offset = nr_ports * sizeof(*step->ports);
	step->ports = wf_alloc_lines(step->spare_offset + e->nothing, 1);
	step->lanes = wf_alloc_lines(e->nothing, sizeof(*step->lanes));
	step->flits_to = wf_alloc_lines(e->nothing, sizeof(*step->flits_to));
	step->list_memory = calloc(step->nr_cycles * WF_STEP_LISTS * room,
				   sizeof(uint32_t));
	if (!step->ports || !step->lanes || !step->flits_to ||
	    !step->list_memory)
		return false;
	for (i = 0; i < WF_STEP_CLASSES; i++) {
		step->nr_words[i] = DIV_ROUND_UP(i == WF_STEP_INJECT ?
							 e->nr_host_channels >>
								 e->vc_shift :
							 nr_ports,
						 64);
		step->busy[i] = calloc(step->nr_words[i] + 1, sizeof(uint64_t));
		if (!step->busy[i])
			return false;
	}
	for (i = 0; i < step->nr_cycles; i++) {
		for (kind = 0; kind < WF_STEP_LISTS; kind++) {
			struct wf_step_list *list = &step->lists[i][kind];

			list->start = step->list_memory +
				      (i * WF_STEP_LISTS + kind) * room;
			list->end = list->start;
		}
	}
	return true;
}

static void fill_counts(const struct wf_engine *e, struct wf_lockstep *step)
{
	uint32_t id;

	for (id = 0; id < e->nothing; id++) {
		const struct wf_link *link = e->outputs[id >> e->vc_shift].link;
		uint32_t flits = wf_step_flits_offset(e, id);
		uint32_t credits = wf_step_credits_offset(e, id);

		*wf_step_count(step, credits) = e->params->buffer_flits;
		step->flits_to[id] = wf_link_to_host(link) ?
					     credits :
					     step->spare_offset + id;
		if (link->from_host) {
			*wf_step_count(step, flits) = MAX_COUNT;
			step->lanes[id].credit_to = 2 * flits + 1;
		}
	}
}

int wf_lockstep_new(struct wf_engine *e, struct wf_error *err)
{
	struct wf_lockstep *step;

	if (!(e->ops.flags & WF_ENGINE_CLOCKED) || e->cut_through ||
	    e->count_stalls || wf_has_private_vcs(e) ||
	    e->params->vcs > MAX_VCS || e->params->buffer_flits > MAX_COUNT ||
	    e->bin >= BIT(31) / (sizeof(struct wf_step_port) + MAX_VCS))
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
	unsigned int i;

	if (!step)
		return;
	for (i = 0; i < WF_STEP_CLASSES; i++)
		free(step->busy[i]);
	free(step->list_memory);
	free(step->flits_to);
	free(step->lanes);
	free(step->ports);
	free(step);
}
