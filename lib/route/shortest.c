// SPDX-License-Identifier: MIT
/*
 * Routing on any graph, by the peak rule.
 *
 * Switches are ranked by their distance from a root, and then by number. A
 * route falls and rises through the ranks, and its state is its phase: even
 * while it falls and odd while it rises, and one more at each change. The VC
 * class is half the phase, so it steps up after each peak. Order the channels by
 * phase, the falling ones by falling rank and the rising ones by rising rank:
 * every route follows that order, and so no dependencies can form a cycle.
 *
 * With one class this is up/down routing, which reaches everything by way of
 * the root. Each further class allows more paths, until all pairs have a
 * shortest one. Routes are the shortest that the classes allow, by a search
 * over (switch, phase) backwards from the destination. Of equal paths it takes
 * the one that the other destinations have loaded least.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "route/algorithms.h"
#include "topo/graph.h"

/* A step is a port, with NEXT_PHASE if the phase changes there, or one of: */
#define NEXT_PHASE WF_MAX_NODE_PORTS
#define ARRIVED 0xfffeU
#define NO_WAY 0xffffU

/*
 * A way from a (switch, phase) is one word: its length, the sum of the loads on
 * it, and its first step. Floats from 0 up are ordered as their bits are, so the
 * lesser word is the better way, and the search needs no branch to keep it.
 */
#define STEP_BITS 11
#define COST_BITS 31
#define ONE_CABLE (1ULL << (COST_BITS + STEP_BITS))
#define NOT_FOUND UINT64_MAX

_Static_assert(2 * NEXT_PHASE == BIT(STEP_BITS), "a step must fit");

union cost {
	float load;
	uint32_t bits;
};

/* Past about so many arcs searched, the hosts of a home share their routes. */
#define EFFORT_ARCS (1ULL << 26)
/* Short of so many, routes are planned again in the light of all the others. */
#define REPLAN_ARCS (1ULL << 24)
#define MAX_ROUNDS 4U
/* A class more than needed must take the busiest cable down to this much. */
#define WORTH_A_CLASS 0.8F
#define TRIAL_HOSTS 64U
#define SHUFFLING_PRIME 2654435761U

/* A direction of a cable, in the list of the switch that it leads to. */
struct arc {
	uint32_t from;
	uint32_t port; /* of @from */
	float slowness; /* against the fastest cable */
	float load; /* pairs of hosts so far, times slowness */
};

struct shortest {
	struct wf_graph graph;
	uint32_t nr_phases;
	uint32_t *first_plan; /* per home, and one past the last */
	uint16_t *plans; /* steps, by [plan][phase][switch] */

	struct arc *arcs;
	uint32_t *first_arc; /* [2 * switch + rising], and one past the last */
	uint32_t *arc_of_port; /* by the id of the port that sends */

	/* Only while planning. A place is numbered phase * nr_switches + switch. */
	uint64_t *ways; /* per place: the best so far */
	float *flows; /* per place */
	uint32_t *queue;
	uint32_t nr_queued;
};

static size_t nr_places(const struct shortest *s)
{
	return (size_t)s->nr_phases * s->graph.topo->nr_switches;
}

/* With one plan for each home. */
static size_t bytes_per_class(const struct shortest *s)
{
	return 2 * sizeof(*s->plans) * s->graph.homes.count *
	       s->graph.topo->nr_switches;
}

static int make_arcs(struct shortest *s, struct wf_error *err)
{
	struct wf_graph *graph = &s->graph;
	const struct wf_topo *topo = graph->topo;
	const uint32_t *depth = graph->distance;
	uint32_t count = 0, list, i;
	const struct wf_link *link;
	uint64_t fastest_bps = 0;

	s->arcs = calloc(graph->nr_links + 1, sizeof(*s->arcs));
	s->first_arc = calloc(2UL * topo->nr_switches + 1, sizeof(uint32_t));
	s->arc_of_port = calloc(topo->nr_ports, sizeof(*s->arc_of_port));
	if (!s->arcs || !s->first_arc || !s->arc_of_port)
		return wf_no_memory(err);
	for (i = 0; i < topo->nr_cables; i++)
		fastest_bps = max(fastest_bps, topo->cables[i].rate_bps);

	wf_graph_search_depths(graph);
	for (list = 0; list < 2 * topo->nr_switches; list++) {
		uint32_t to = list / 2;

		wf_for_each_link(graph, to, link) {
			uint32_t from = link->to, id = link->port_id;
			bool rising = depth[to] != depth[from] ?
					      depth[to] > depth[from] :
					      to > from;

			if (rising != list % 2)
				continue;
			s->arc_of_port[topo->ports[id].peer] = count;
			s->arcs[count++] = (struct arc){
				.from = from,
				.port = topo->ports[id].peer -
					wf_switch_port(topo, from, 0),
				.slowness =
					(float)fastest_bps /
					(float)wf_port_cable(topo, id)->rate_bps,
			};
		}
		s->first_arc[list + 1] = count;
	}
	return 0;
}

/*
 * The last phase that some switch needs for a shortest path to @host. A path
 * has the same peaks backwards, so they can be counted from @host outwards.
 */
static uint32_t last_phase_needed(struct shortest *s, uint32_t host,
				  uint32_t *phases)
{
	struct wf_graph *graph = &s->graph;
	uint32_t *distance = graph->distance, *order = graph->order;
	uint32_t head, tail, last = 0;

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
			const struct arc *arc = s->arcs + s->first_arc[list];
			const struct arc *end =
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
	return last;
}

static int count_classes(struct shortest *s, uint32_t *nr_classes,
			 struct wf_error *err)
{
	uint32_t *phases = calloc(s->graph.topo->nr_switches, sizeof(*phases));
	uint32_t home, last = 0;

	if (!phases)
		return wf_no_memory(err);
	for (home = 0; home < s->graph.homes.count; home++)
		last = max(last,
			   last_phase_needed(s, s->graph.homes.list[home].host,
					     phases));
	*nr_classes = last / 2 + 1;
	free(phases);
	return 0;
}

static void end_planning(struct shortest *s)
{
	free(s->ways);
	free(s->flows);
	free(s->queue);
	s->ways = NULL;
	s->flows = NULL;
	s->queue = NULL;
}

static int start_planning(struct shortest *s, uint32_t nr_classes,
			  struct wf_error *err)
{
	uint32_t i;

	end_planning(s);
	s->nr_phases = 2 * nr_classes;
	s->ways = calloc(nr_places(s) + 1, sizeof(*s->ways));
	s->flows = calloc(nr_places(s) + 1, sizeof(*s->flows));
	s->queue = calloc(nr_places(s) + 1, sizeof(*s->queue));
	for (i = 0; i < s->graph.nr_links; i++)
		s->arcs[i].load = 0;
	return s->ways && s->flows && s->queue ? 0 : wf_no_memory(err);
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

/* Leaves the places that have a way to @host in the queue, nearest first. */
static void search(struct shortest *s, uint32_t host)
{
	uint32_t nr_switches = s->graph.topo->nr_switches, at, i;
	uint32_t *head = s->queue, *tail = s->queue;
	uint64_t *ways = s->ways;

	memset(ways, 0xff, nr_places(s) * sizeof(*ways));
	wf_graph_seed(&s->graph, host);
	for (i = 0; i < s->graph.nr_reached; i++)
		for (at = s->graph.order[i]; at < nr_places(s);
		     at += nr_switches)
			tail = offer(ways, at, 0, tail);

	for (; head < tail; head++) {
		uint32_t phase = *head / nr_switches, sw = *head % nr_switches;
		const uint32_t *list = &s->first_arc[2 * sw + phase % 2];
		const struct arc *arc = s->arcs + list[0],
				 *end = s->arcs + list[1];
		uint64_t longer = (ways[*head] | (ONE_CABLE - 1)) + 1;
		union cost here = { .bits = ways[*head] % ONE_CABLE >>
					    STEP_BITS };
		uint32_t row = *head - sw;

		for (; arc < end; arc++) {
			union cost cost = { here.load + arc->load };
			uint64_t way = longer |
				       (uint64_t)cost.bits << STEP_BITS |
				       arc->port;

			at = row + arc->from;
			tail = offer(ways, at, way, tail);
			if (phase)
				tail = offer(ways, at - nr_switches,
					     way | NEXT_PHASE, tail);
		}
	}
	s->nr_queued = tail - s->queue;
}

static uint16_t first_step(uint64_t way)
{
	if (way == NOT_FOUND)
		return NO_WAY;
	return way ? way % BIT(STEP_BITS) : ARRIVED;
}

/* Adds @flow to the cable of a step from place @at. Returns the next place. */
static uint32_t take_step(const struct shortest *s, uint32_t at, uint16_t step,
			  float flow)
{
	const struct wf_topo *topo = s->graph.topo;
	uint32_t sw = at % topo->nr_switches;
	uint32_t id = wf_switch_port(topo, sw, step % NEXT_PHASE);

	if (flow != 0) {
		struct arc *arc = &s->arcs[s->arc_of_port[id]];

		arc->load = max(arc->load + flow * arc->slowness, 0.0F);
	}
	return at - sw + (step & NEXT_PHASE ? topo->nr_switches : 0) +
	       wf_peer_node(topo, id) - topo->nr_hosts;
}

/* Sends every host's traffic for @nr_hosts destinations along the last search. */
static void add_load(struct shortest *s, uint32_t nr_hosts)
{
	uint32_t i;

	for (i = s->nr_queued; i--;) {
		uint32_t at = s->queue[i];
		float flow = s->flows[at];

		s->flows[at] = 0;
		if (at < s->graph.topo->nr_switches)
			flow += (float)s->graph.host_cables[at] *
				(float)nr_hosts;
		if (flow != 0 && s->ways[at])
			s->flows[take_step(s, at, first_step(s->ways[at]),
					   flow)] += flow;
	}
}

/* The load of the busiest cable, with routes to a sample of the hosts. */
static int try_classes(struct shortest *s, uint32_t nr_classes, float *busiest,
		       struct wf_error *err)
{
	uint32_t nr_hosts = s->graph.topo->nr_hosts, i;
	struct wf_random rng = {};
	int ret;

	ret = start_planning(s, nr_classes, err);
	if (ret)
		return ret;
	for (i = 0; i < min(nr_hosts, TRIAL_HOSTS); i++) {
		search(s, nr_hosts > TRIAL_HOSTS ?
				  wf_random_below(&rng, nr_hosts) :
				  i);
		add_load(s, 1);
	}
	for (*busiest = 0, i = 0; i < s->graph.nr_links; i++)
		*busiest = max(*busiest, s->arcs[i].load);
	return 0;
}

/*
 * The fewest classes that give every pair a shortest path can still crowd them
 * all round the root, as on a hypercube. Then it takes more to balance them.
 */
static int choose_classes(struct shortest *s, struct wf_routing *routing,
			  uint32_t *nr_classes, struct wf_error *err)
{
	uint64_t fit = WF_MAX_ROUTING_BYTES / max(bytes_per_class(s), 1UL);
	uint32_t vcs = min(routing->params->vcs, fit);
	float busiest, with_more;
	int ret;

	ret = count_classes(s, nr_classes, err);
	if (ret)
		return ret;
	if (*nr_classes > routing->params->vcs)
		snprintf(
			routing->note, sizeof(routing->note),
			"some routes are longer than the shortest, which need %u VCs here",
			*nr_classes);
	if (*nr_classes >= vcs) {
		*nr_classes = vcs;
		return 0;
	}
	ret = try_classes(s, *nr_classes, &busiest, err);
	while (!ret && *nr_classes < vcs) {
		ret = try_classes(s, *nr_classes + 1, &with_more, err);
		if (ret || with_more >= busiest * WORTH_A_CLASS)
			break;
		busiest = with_more;
		++*nr_classes;
	}
	return ret;
}

/* Returns the length of a plan's path from @sw, and adds @flow to its cables. */
static uint32_t follow(const struct shortest *s, const uint16_t *steps,
		       uint32_t sw, float flow)
{
	uint32_t at = sw, length;

	for (length = 0; steps[at] < ARRIVED; length++)
		at = take_step(s, at, steps[at], flow);
	return length;
}

static void plan_home(struct shortest *s, uint32_t home, uint32_t most,
		      bool again)
{
	const struct wf_home *h = &s->graph.homes.list[home];
	size_t nr_steps = nr_places(s), at;
	uint32_t i, sw;

	for (i = 0; i < min(h->nr_hosts, most); i++) {
		uint16_t *steps =
			s->plans + (s->first_plan[home] + i) * nr_steps;
		uint32_t served = DIV_ROUND_UP(h->nr_hosts - i, most);

		for (sw = 0; again && sw < s->graph.topo->nr_switches; sw++)
			follow(s, steps, sw,
			       -(float)s->graph.host_cables[sw] *
				       (float)served);
		search(s, h->host);
		add_load(s, served);
		for (at = 0; at < nr_steps; at++)
			steps[at] = first_step(s->ways[at]);
	}
}

/* How often @nr_searches searches fit into an effort of @arcs. */
static uint32_t times_affordable(const struct shortest *s, uint64_t nr_searches,
				 uint64_t arcs)
{
	uint64_t each =
		(uint64_t)s->nr_phases * s->graph.nr_links + nr_places(s);

	return arcs / (nr_searches * each + 1);
}

/* The hosts of a home take its plans in turn. */
static int make_plans(struct shortest *s, struct wf_routing *routing,
		      struct wf_error *err)
{
	const struct wf_homes *homes = &s->graph.homes;
	uint32_t most = times_affordable(s, homes->count, EFFORT_ARCS) ?: 1;
	uint32_t rounds, home, i;
	size_t nr_steps;
	int ret;

	routing->routes_per_home = most;
	s->first_plan = calloc(homes->count + 1, sizeof(*s->first_plan));
	if (!s->first_plan)
		return wf_no_memory(err);
	for (home = 0; home < homes->count; home++)
		s->first_plan[home + 1] = s->first_plan[home] +
					  min(homes->list[home].nr_hosts, most);
	nr_steps = s->first_plan[homes->count] * nr_places(s);
	ret = wf_routing_afford(routing, nr_steps * sizeof(*s->plans), err);
	if (ret)
		return ret;
	s->plans = calloc(nr_steps + 1, sizeof(*s->plans));
	if (!s->plans)
		return wf_no_memory(err);

	rounds = times_affordable(s, s->first_plan[homes->count], REPLAN_ARCS);
	rounds = min(rounds + 1, MAX_ROUNDS);
	/* Neighbours in a row would all avoid each other's cables the same way. */
	for (i = 0; i < rounds * homes->count; i++)
		plan_home(s, (uint64_t)i * SHUFFLING_PRIME % homes->count, most,
			  i >= homes->count);
	return 0;
}

static int shortest_init(struct wf_routing *routing, struct wf_error *err)
{
	struct shortest *s = calloc(1, sizeof(*s));
	uint32_t nr_classes = 1, i;
	int ret;

	if (!s)
		return wf_no_memory(err);
	routing->priv = s;
	/* What is too large for one class is refused before any search. */
	ret = wf_graph_init(&s->graph, routing->topo, err);
	ret = ret ?: wf_routing_afford(routing, bytes_per_class(s), err);
	ret = ret ?: make_arcs(s, err);
	if (!ret && routing->algorithm == &wf_shortest)
		ret = choose_classes(s, routing, &nr_classes, err);
	if (!ret)
		ret = start_planning(s, nr_classes, err) ?:
			      make_plans(s, routing, err);
	end_planning(s);

	routing->adaptive = wf_topo_has_rails(routing->topo);
	/* A source should know when it is cut off from a host. */
	routing->plain_sources = !ret &&
				 !wf_topo_check_whole(routing->topo, err);
	routing->nr_states = s->nr_phases;
	for (i = 0; i < s->nr_phases; i++)
		routing->states[i].vc_class = i / 2;
	return ret;
}

static void shortest_uninit(struct wf_routing *routing)
{
	struct shortest *s = routing->priv;

	if (!s)
		return;
	wf_graph_uninit(&s->graph);
	free(s->first_plan);
	free(s->plans);
	free(s->arcs);
	free(s->first_arc);
	free(s->arc_of_port);
	free(s);
}

/* The ports whose switch has a way, and first one that has the shortest. */
static unsigned int source_hops(const struct shortest *s, uint32_t host,
				const uint16_t *steps, struct wf_hop *hops)
{
	const struct wf_topo *topo = s->graph.topo;
	uint32_t nr_ports = min(wf_node_nr_ports(topo, host), WF_MAX_HOPS);
	uint32_t least = WF_NONE, port;
	unsigned int count = 0;

	for (port = 0; port < nr_ports; port++) {
		uint32_t sw =
			wf_host_port_switch(topo, wf_port_id(topo, host, port));

		if (sw != WF_NONE && steps[sw] != NO_WAY)
			count = wf_hops_add_ranked(
				hops, count, port,
				nr_ports > 1 ? follow(s, steps, sw, 0) : 0,
				&least);
	}
	return count;
}

static unsigned int shortest_next(const struct wf_routing *routing,
				  uint32_t node, uint32_t dst,
				  unsigned int state, struct wf_hop *hops)
{
	const struct wf_topo *topo = routing->topo;
	const struct shortest *s = routing->priv;
	struct wf_seat seat = s->graph.homes.seats[dst];
	const uint16_t *steps;
	uint16_t step;

	if (seat.home == WF_NONE)
		return 0;
	steps = s->plans + (s->first_plan[seat.home] +
			    seat.place % routing->routes_per_home) *
				   nr_places(s);
	if (wf_is_host(topo, node))
		return source_hops(s, node, steps, hops);
	step = steps[state * topo->nr_switches + node - topo->nr_hosts];
	if (step == ARRIVED)
		return wf_hops_deliver(topo, node, dst, hops);
	return wf_hops_range(hops, step & ~NEXT_PHASE, step != NO_WAY,
			     state + !!(step & NEXT_PHASE));
}

const struct wf_algorithm wf_shortest = {
	.name = "shortest",
	.avoids_faults = true,
	.init = shortest_init,
	.uninit = shortest_uninit,
	.next = shortest_next,
};

const struct wf_algorithm wf_updown = {
	.name = "updown",
	.avoids_faults = true,
	.init = shortest_init,
	.uninit = shortest_uninit,
	.next = shortest_next,
};
