// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "route/peaks.h"

/*
 * A way from a (switch, phase) is one word: its length, the sum of the loads on
 * it, and its first step. Floats from 0 up are ordered as their bits are, so the
 * lesser word is the better way, and the search needs no branch to keep it.
 */
#define STEP_BITS 11
#define COST_BITS 31
#define ONE_CABLE (1ULL << (COST_BITS + STEP_BITS))
#define NOT_FOUND UINT64_MAX

_Static_assert(2 * WF_NEXT_PHASE == BIT(STEP_BITS), "a step must fit");

union cost {
	float load;
	uint32_t bits;
};

/* A value for each class, so that one instruction serves them all. */
#define NR_LANES 4U
typedef float float_lanes __attribute__((vector_size(4 * NR_LANES)));
typedef int32_t int_lanes __attribute__((vector_size(4 * NR_LANES)));

/* The sums of the loads on the best ways from a switch; infinite for none. */
struct wf_costs {
	float_lanes of[2]; /* in the falling phases, and the rising ones */
};

struct choice {
	float_lanes cost;
	int_lanes step;
};

/* A direction of a cable, in the list of the switch that it leads to. */
struct wf_arc {
	uint32_t from;
	uint32_t port; /* of @from */
	uint32_t back; /* the other direction */
	float slowness; /* against the fastest cable */
	float load; /* pairs of hosts so far, times slowness */
};

int wf_peaks_init(struct wf_peaks *s, struct wf_error *err)
{
	struct wf_graph *graph = &s->graph;
	const struct wf_topo *topo = graph->topo;
	const uint32_t *depth = graph->distance;
	uint32_t count = 0, list, id, i;
	uint64_t fastest_bps = 0;

	s->arcs = calloc(graph->nr_links + 1, sizeof(*s->arcs));
	s->first_arc = calloc(2UL * topo->nr_switches + 1, sizeof(uint32_t));
	s->arc_of_port = calloc(topo->nr_ports, sizeof(*s->arc_of_port));
	s->phases = calloc(topo->nr_switches + 1, sizeof(*s->phases));
	if (!s->arcs || !s->first_arc || !s->arc_of_port || !s->phases)
		return wf_no_memory(err);
	for (i = 0; i < topo->nr_cables; i++)
		fastest_bps = max(fastest_bps, topo->cables[i].rate_bps);

	wf_graph_search_depths(graph);
	for (list = 0; list < 2 * topo->nr_switches; list++) {
		uint32_t to = list / 2;

		/* In order of ports, which settles ties in search_switches(). */
		wf_for_each_port(topo, wf_switch_node(topo, to), id) {
			uint32_t from;
			bool rising;

			if (!wf_port_is_live(topo, id) ||
			    wf_is_host(topo, wf_peer_node(topo, id)))
				continue;
			from = wf_peer_node(topo, id) - topo->nr_hosts;
			rising = depth[to] != depth[from] ?
					 depth[to] > depth[from] :
					 to > from;
			if (rising != list % 2)
				continue;
			s->arc_of_port[topo->ports[id].peer] = count;
			s->arcs[count++] = (struct wf_arc){
				.from = from,
				.port = topo->ports[id].peer -
					wf_switch_port(topo, from, 0),
				.back = id, /* until all arcs have numbers */
				.slowness =
					(float)fastest_bps /
					(float)wf_port_cable(topo, id)->rate_bps,
			};
		}
		s->first_arc[list + 1] = count;
	}
	for (i = 0; i < count; i++)
		s->arcs[i].back = s->arc_of_port[s->arcs[i].back];
	return 0;
}

void wf_peaks_uninit(struct wf_peaks *s)
{
	wf_peaks_end(s);
	wf_graph_uninit(&s->graph);
	free(s->arcs);
	free(s->first_arc);
	free(s->arc_of_port);
	free(s->phases);
}

/* A path has the same peaks backwards, so they are counted from @host outwards. */
void wf_peaks_count_classes(struct wf_peaks *s, uint32_t host)
{
	struct wf_graph *graph = &s->graph;
	uint32_t *distance = graph->distance, *order = graph->order;
	uint32_t *phases = s->phases, head, tail, last = 0;

	wf_graph_seed(graph, host);
	for (tail = 0; tail < graph->nr_reached; tail++)
		phases[order[tail]] = 0;
	for (head = 0; head < tail; head++) {
		uint32_t sw = order[head], further = distance[sw] + 1, list;

		if (graph->host_cables[sw])
			last = max(last, phases[sw]);
		for (list = 2 * sw; list < 2 * sw + 2; list++) {
			/* Outwards, an arc that falls is one that rises. */
			uint32_t phase =
				phases[sw] + (phases[sw] % 2 == list % 2);
			const struct wf_arc *arc = s->arcs + s->first_arc[list];
			const struct wf_arc *end =
				s->arcs + s->first_arc[list + 1];

			for (; arc < end; arc++) {
				if (distance[arc->from] == WF_NONE) {
					distance[arc->from] = further;
					phases[arc->from] = phase;
					order[tail++] = arc->from;
				} else if (distance[arc->from] == further) {
					phases[arc->from] =
						min(phases[arc->from], phase);
				}
			}
		}
	}
	s->classes_needed = max(s->classes_needed, last / 2 + 1);
}

void wf_peaks_end(struct wf_peaks *s)
{
	free(s->costs);
	free(s->ways);
	free(s->queue);
	free(s->flows);
	s->costs = NULL;
	s->ways = NULL;
	s->queue = NULL;
	s->flows = NULL;
}

int wf_peaks_begin(struct wf_peaks *s, uint32_t nr_classes, bool counting,
		   struct wf_error *err)
{
	size_t room;
	uint32_t i;

	wf_peaks_end(s);
	s->nr_phases = 2 * nr_classes;
	room = wf_peaks_nr_places(s) + 1;
	s->counting = counting;
	s->costs = calloc(s->graph.topo->nr_switches + 1, sizeof(*s->costs));
	s->ways = calloc(room, sizeof(*s->ways));
	s->queue = calloc(room, sizeof(*s->queue));
	s->flows = calloc(room, sizeof(*s->flows));
	for (i = 0; i < s->graph.nr_links; i++)
		s->arcs[i].load = 0;
	return s->costs && s->ways && s->queue && s->flows ? 0 :
							     wf_no_memory(err);
}

/* Adds @flow to the cable of a step. Returns the next place. */
static inline uint32_t take_step(const struct wf_peaks *s, uint32_t sw,
				 uint32_t phase, uint16_t step, float flow)
{
	uint32_t id = wf_switch_port(s->graph.topo, sw, step % WF_NEXT_PHASE);
	struct wf_arc *arc = &s->arcs[s->arc_of_port[id]];

	if (flow != 0)
		arc->load = max(arc->load + flow * arc->slowness, 0.0F);
	return s->arcs[arc->back].from * s->nr_phases + phase +
	       step / WF_NEXT_PHASE;
}

/* Sends on what has come to a place, and @own from the hosts there. */
static inline void pass_on(struct wf_peaks *s, const uint16_t *steps,
			   uint32_t sw, uint32_t phase, float own)
{
	uint32_t at = sw * s->nr_phases + phase;
	float flow = s->flows[at] + own;

	if (flow == 0)
		return;
	s->flows[at] = 0;
	if (steps[at] < WF_ARRIVED)
		s->flows[take_step(s, sw, phase, steps[at], flow)] += flow;
}

/* Returns the new end of the queue. */
static inline uint32_t *offer(uint64_t *ways, uint32_t at, uint64_t way,
			      uint32_t *tail)
{
	uint64_t known = ways[at];

	ways[at] = min(known, way);
	*tail = at;
	return tail + (known == NOT_FOUND);
}

/* Returns the end of the queue: the places that have a way, nearest first. */
static uint32_t *search_places(struct wf_peaks *s)
{
	uint32_t *head = s->queue, *tail = s->queue;
	uint32_t nr_phases = s->nr_phases, at, i;
	uint64_t *ways = s->ways;

	memset(ways, 0xff, wf_peaks_nr_places(s) * sizeof(*ways));
	for (i = 0; i < s->graph.nr_reached; i++)
		for (at = 0; at < nr_phases; at++)
			tail = offer(ways, s->graph.order[i] * nr_phases + at,
				     0, tail);

	for (; head < tail; head++) {
		uint32_t sw = *head / nr_phases, phase = *head % nr_phases;
		const uint32_t *list = &s->first_arc[2 * sw + phase % 2];
		const struct wf_arc *arc = s->arcs + list[0],
				    *end = s->arcs + list[1];
		uint64_t longer = (ways[*head] | (ONE_CABLE - 1)) + 1;
		union cost here = { .bits = ways[*head] % ONE_CABLE >>
					    STEP_BITS };

		for (; arc < end; arc++) {
			union cost cost = { here.load + arc->load };
			uint64_t way = longer |
				       (uint64_t)cost.bits << STEP_BITS |
				       arc->port;

			at = arc->from * nr_phases + phase;
			tail = offer(ways, at, way, tail);
			if (phase)
				tail = offer(ways, at - 1, way | WF_NEXT_PHASE,
					     tail);
		}
	}
	return tail;
}

/* With any classes: each place has a distance of its own. */
static void plan_places(struct wf_peaks *s, float nr_hosts, uint16_t *steps)
{
	const uint32_t *tail = search_places(s), *at;

	for (at = tail; at-- > s->queue;) {
		uint32_t sw = *at / s->nr_phases, phase = *at % s->nr_phases;

		steps[*at] = s->ways[*at] ? s->ways[*at] % BIT(STEP_BITS) :
					    WF_ARRIVED;
		pass_on(s, steps, sw, phase,
			phase ? 0 : (float)s->graph.host_cables[sw] * nr_hosts);
	}
}

/* Lane by lane; @a where they cost the same. */
static inline struct choice cheaper(struct choice a, struct choice b)
{
	int_lanes take = b.cost < a.cost;
	unsigned int i;

	for (i = 0; i < NR_LANES; i++)
		a.cost[i] = b.cost[i] < a.cost[i] ? b.cost[i] : a.cost[i];
	a.step ^= (a.step ^ b.step) & take;
	return a;
}

/* The best arc out of @sw that leads nearer. Queues those that lead away. */
static inline struct choice best_arc(const struct wf_peaks *s, uint32_t sw,
				     bool rising, uint32_t **tail)
{
	const uint32_t *list = &s->first_arc[2 * sw + !rising];
	const struct wf_arc *in = s->arcs + list[0], *end = s->arcs + list[1];
	uint32_t *distance = s->graph.distance, here = distance[sw];
	struct choice best = { (float_lanes){} + INFINITY,
			       (int_lanes){} + (int)WF_NO_WAY };

	for (; in < end; in++) {
		uint32_t there = distance[in->from];

		if (there < here) {
			const struct wf_arc *out = &s->arcs[in->back];

			best = cheaper(
				best, (struct choice){
					      s->costs[in->from].of[rising] +
						      out->load,
					      (int_lanes){} + (int)out->port });
		} else if (there == WF_NONE) {
			distance[in->from] = here + 1;
			*(*tail)++ = in->from;
		}
	}
	return best;
}

static inline void settle(struct wf_peaks *s, uint16_t *steps, uint32_t sw,
			  struct choice falling, struct choice rising)
{
	uint32_t i;

	s->costs[sw] = (struct wf_costs){ { falling.cost, rising.cost } };
	steps += sw * s->nr_phases;
	for (i = 0; i < s->nr_phases / 2; i++) {
		*steps++ = falling.step[i];
		*steps++ = rising.step[i];
	}
}

/*
 * Returns the end of graph.order[]: the switches with a way, nearest first. Or
 * NULL, if the classes allow some host no shortest path.
 */
static uint32_t *search_switches(struct wf_peaks *s, uint16_t *steps)
{
	uint32_t *head = s->graph.order, *tail = head + s->graph.nr_reached, i;
	struct choice arrived = { .step = (int_lanes){} + (int)WF_ARRIVED };

	for (i = s->nr_phases / 2; i < NR_LANES; i++)
		arrived.cost[i] = INFINITY;
	for (; head < tail; head++) {
		struct choice fall = best_arc(s, *head, false, &tail);
		struct choice rise = best_arc(s, *head, true, &tail);
		/* After a peak, the fall is in the next class. */
		struct choice peak = {
			{ fall.cost[1], fall.cost[2], fall.cost[3], INFINITY },
			(int_lanes){ fall.step[1], fall.step[2],
				     fall.step[3] } |
				(int)WF_NEXT_PHASE,
		};
		struct choice valley = { rise.cost,
					 rise.step | (int)WF_NEXT_PHASE };

		if (s->graph.distance[*head])
			settle(s, steps, *head, cheaper(fall, valley),
			       cheaper(rise, peak));
		else
			settle(s, steps, *head, arrived, arrived);
		if (steps[*head * s->nr_phases] == WF_NO_WAY &&
		    s->graph.host_cables[*head])
			return NULL;
	}
	return tail;
}

/*
 * With enough classes, only places on shortest paths matter. Then a switch has
 * one distance, and its places are planned together, several times faster.
 */
static bool plan_switches(struct wf_peaks *s, float nr_hosts, uint16_t *steps)
{
	const uint32_t *sw = search_switches(s, steps);
	uint32_t phase;

	if (!sw)
		return false;
	while (sw-- > s->graph.order) {
		const float *flows = s->flows + *sw * s->nr_phases;

		pass_on(s, steps, *sw, 0,
			(float)s->graph.host_cables[*sw] * nr_hosts);
		for (phase = 1; phase < s->nr_phases; phase++)
			if (flows[phase] > 0)
				pass_on(s, steps, *sw, phase, 0);
	}
	return true;
}

void wf_peaks_plan(struct wf_peaks *s, uint32_t host, uint32_t nr_hosts,
		   uint16_t *steps)
{
	memset(steps, 0xff, wf_peaks_nr_places(s) * sizeof(*steps));
	wf_graph_seed(&s->graph, host);
	if (s->nr_phases <= 2 * NR_LANES &&
	    plan_switches(s, (float)nr_hosts, steps))
		return;
	if (s->counting)
		wf_peaks_count_classes(s, host);
	wf_graph_seed(&s->graph, host);
	plan_places(s, (float)nr_hosts, steps);
}

uint32_t wf_peaks_follow(const struct wf_peaks *s, const uint16_t *steps,
			 uint32_t sw, float flow)
{
	uint32_t at = sw * s->nr_phases, length;

	for (length = 0; steps[at] < WF_ARRIVED; length++)
		at = take_step(s, at / s->nr_phases, at % s->nr_phases,
			       steps[at], flow);
	return length;
}

float wf_peaks_busiest(const struct wf_peaks *s)
{
	float busiest = 0;
	uint32_t i;

	for (i = 0; i < s->graph.nr_links; i++)
		busiest = max(busiest, s->arcs[i].load);
	return busiest;
}
