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

#include "base/util.h"
#include "route/algorithms.h"
#include "route/peaks.h"

/* Past about so many arcs searched, the hosts of a home share their routes. */
#define EFFORT_ARCS (1ULL << 26)
/* Short of so many, routes are planned again in the light of all the others. */
#define REPLAN_ARCS (1ULL << 24)
#define MAX_ROUNDS 4U
/* A class more than needed must take the busiest cable down to this much. */
#define WORTH_A_CLASS 0.8F
#define TRIAL_HOSTS 64U
#define SAMPLED_HOMES 32U
#define SHUFFLING_PRIME 2654435761U

struct shortest {
	struct wf_peaks peaks;
	uint32_t *first_plan; /* per home, and one past the last */
	uint16_t *plans; /* steps, by [plan][place] */
};

/* With one plan for each home. */
static size_t bytes_per_class(const struct wf_graph *graph)
{
	return 2 * sizeof(uint16_t) * graph->homes.count *
	       graph->topo->nr_switches;
}

/* The load of the busiest cable, with routes to a sample of the hosts. */
static int try_classes(struct wf_peaks *peaks, uint32_t nr_classes,
		       float *busiest, struct wf_error *err)
{
	uint32_t nr_hosts = peaks->graph.topo->nr_hosts, i;
	struct wf_random rng = {};
	uint16_t *steps;
	int ret;

	ret = wf_peaks_begin(peaks, nr_classes, false, err);
	if (ret)
		return ret;
	steps = calloc(wf_peaks_nr_places(peaks) + 1, sizeof(*steps));
	if (!steps)
		return wf_no_memory(err);
	for (i = 0; i < min(nr_hosts, TRIAL_HOSTS); i++)
		wf_peaks_plan(peaks,
			      nr_hosts > TRIAL_HOSTS ?
				      wf_random_below(&rng, nr_hosts) :
				      i,
			      1, steps);
	*busiest = wf_peaks_busiest(peaks);
	free(steps);
	return 0;
}

/*
 * The fewest classes that give every pair a shortest path can still crowd them
 * all round the root, as on a hypercube. Then it takes more to balance them.
 */
static int begin_shortest(struct wf_peaks *peaks, uint32_t vcs,
			  struct wf_error *err)
{
	uint32_t nr_classes = peaks->classes_needed;
	float busiest = 0, with_more;
	int ret;

	if (nr_classes >= vcs)
		return wf_peaks_begin(peaks, vcs, true, err);
	ret = try_classes(peaks, nr_classes, &busiest, err);
	while (!ret && nr_classes < vcs) {
		ret = try_classes(peaks, nr_classes + 1, &with_more, err);
		if (ret || with_more >= busiest * WORTH_A_CLASS)
			break;
		busiest = with_more;
		nr_classes++;
	}
	return ret ?: wf_peaks_begin(peaks, nr_classes, true, err);
}

static void plan_home(struct shortest *s, uint32_t home, uint32_t most,
		      bool again)
{
	const struct wf_graph *graph = &s->peaks.graph;
	const struct wf_home *h = &graph->homes.list[home];
	uint32_t i, sw;

	for (i = 0; i < min(h->nr_hosts, most); i++) {
		uint16_t *steps =
			s->plans + (s->first_plan[home] + i) *
					   wf_peaks_nr_places(&s->peaks);
		uint32_t served = DIV_ROUND_UP(h->nr_hosts - i, most);

		for (sw = 0; again && sw < graph->topo->nr_switches; sw++)
			wf_peaks_follow(&s->peaks, steps, sw,
					-(float)graph->host_cables[sw] *
						(float)served);
		wf_peaks_plan(&s->peaks, h->host, served, steps);
	}
}

/* How often @nr_searches searches fit into an effort of @arcs. */
static uint32_t times_affordable(const struct shortest *s, uint64_t nr_searches,
				 uint64_t arcs)
{
	uint64_t each = (uint64_t)s->peaks.nr_phases * s->peaks.graph.nr_links +
			wf_peaks_nr_places(&s->peaks);

	return arcs / (nr_searches * each + 1);
}

/* The hosts of a home take its plans in turn. */
static int make_plans(struct shortest *s, struct wf_routing *routing,
		      struct wf_error *err)
{
	const struct wf_homes *homes = &s->peaks.graph.homes;
	uint32_t most = times_affordable(s, homes->count, EFFORT_ARCS) ?: 1;
	uint32_t rounds, home, i;
	size_t nr_steps;
	int ret;

	routing->routes_per_home = most;
	free(s->first_plan);
	s->first_plan = calloc(homes->count + 1, sizeof(*s->first_plan));
	if (!s->first_plan)
		return wf_no_memory(err);
	for (home = 0; home < homes->count; home++)
		s->first_plan[home + 1] = s->first_plan[home] +
					  min(homes->list[home].nr_hosts, most);
	nr_steps = s->first_plan[homes->count] * wf_peaks_nr_places(&s->peaks);
	ret = wf_routing_afford(routing, nr_steps * sizeof(*s->plans), err);
	if (ret)
		return ret;
	free(s->plans);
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

/*
 * Counting the classes takes as long as planning, so only a sample of the homes
 * is asked. If the plans show that more were needed, they are made again.
 */
static int plan_shortest(struct shortest *s, struct wf_routing *routing,
			 struct wf_error *err)
{
	struct wf_peaks *peaks = &s->peaks;
	const struct wf_homes *homes = &peaks->graph.homes;
	uint64_t fit =
		WF_MAX_ROUTING_BYTES / max(bytes_per_class(&peaks->graph), 1UL);
	uint32_t vcs = min(routing->params->vcs, fit), home;
	int ret;

	peaks->classes_needed = 1;
	for (home = 0; home < homes->count;
	     home += homes->count / SAMPLED_HOMES | 1)
		wf_peaks_count_classes(peaks, homes->list[home].host);
	do {
		ret = begin_shortest(peaks, vcs, err);
		ret = ret ?: make_plans(s, routing, err);
	} while (!ret &&
		 peaks->nr_phases / 2 < min(peaks->classes_needed, vcs));
	if (peaks->classes_needed > routing->params->vcs)
		snprintf(
			routing->note, sizeof(routing->note),
			"some routes are longer than the shortest, which need %u VCs here",
			peaks->classes_needed);
	return ret;
}

static int shortest_init(struct wf_routing *routing, struct wf_error *err)
{
	struct shortest *s = calloc(1, sizeof(*s));
	uint32_t i;
	int ret;

	if (!s)
		return wf_no_memory(err);
	routing->priv = s;
	/* What is too large for one class is refused before any search. */
	ret = wf_graph_init(&s->peaks.graph, routing->topo, err);
	ret = ret   ?:
		      wf_routing_afford(routing,
					bytes_per_class(&s->peaks.graph), err);
	ret = ret ?: wf_peaks_init(&s->peaks, err);
	if (!ret && routing->algorithm == &wf_shortest)
		ret = plan_shortest(s, routing, err);
	else if (!ret)
		ret = wf_peaks_begin(&s->peaks, 1, false, err) ?:
			      make_plans(s, routing, err);
	wf_peaks_end(&s->peaks);

	routing->adaptive = wf_topo_has_rails(routing->topo);
	/* A source should know when it is cut off from a host. */
	routing->plain_sources = !ret &&
				 !wf_topo_check_whole(routing->topo, err);
	routing->nr_states = s->peaks.nr_phases;
	for (i = 0; i < routing->nr_states; i++)
		routing->states[i].vc_class = i / 2;
	return ret;
}

static void shortest_uninit(struct wf_routing *routing)
{
	struct shortest *s = routing->priv;

	if (!s)
		return;
	wf_peaks_uninit(&s->peaks);
	free(s->first_plan);
	free(s->plans);
	free(s);
}

/* The ports whose switch has a way, and first one that has the shortest. */
static __attribute__((noinline)) unsigned int
source_hops(const struct shortest *s, uint32_t host, const uint16_t *steps,
	    struct wf_hop *hops)
{
	const struct wf_topo *topo = s->peaks.graph.topo;
	uint32_t nr_ports = min(wf_node_nr_ports(topo, host), WF_MAX_HOPS);
	uint32_t least = WF_NONE, port;
	unsigned int count = 0;

	for (port = 0; port < nr_ports; port++) {
		uint32_t sw =
			wf_host_port_switch(topo, wf_port_id(topo, host, port));

		if (sw != WF_NONE &&
		    steps[sw * s->peaks.nr_phases] != WF_NO_WAY)
			count = wf_hops_add_ranked(
				hops, count, port,
				nr_ports > 1 ? wf_peaks_follow(&s->peaks, steps,
							       sw, 0) :
					       0,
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
	struct wf_seat seat = s->peaks.graph.homes.seats[dst];
	const uint16_t *steps;
	uint16_t step;

	if (seat.home == WF_NONE)
		return 0;
	steps = s->plans + (s->first_plan[seat.home] +
			    seat.place % routing->routes_per_home) *
				   wf_peaks_nr_places(&s->peaks);
	if (wf_is_host(topo, node))
		return source_hops(s, node, steps, hops);
	step = steps[(node - topo->nr_hosts) * routing->nr_states + state];
	if (step == WF_ARRIVED)
		return wf_hops_deliver(topo, node, dst, hops);
	return wf_hops_range(hops, step & ~WF_NEXT_PHASE, step != WF_NO_WAY,
			     state + !!(step & WF_NEXT_PHASE));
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
