// SPDX-License-Identifier: MIT
/* No message in the engine outlasts its bound, and some come close. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/bound/bound.h"
#include "route/check.h"
#include "route_rig.h"

#define MAX_FLOWS 24U
#define EFFORT 150000
#define CROWD_FLITS 6000
#define SAMPLE_FLOWS 384U

static const char *const presets[] = {
	"generic", "textbook", "qdr",	    "fdr",   "edr", "hdr",
	"ndr",	   "opa",      "slingshot", "aries", "bgq", "tofud",
};

/* Small grids, in which flows meet often. */
static const char *const grids[] = {
	"mesh:2", "mesh:6", "torus:7", "torus:4x4", "torus:4x4x4",
};

struct trial {
	uint64_t seed;
	struct wf_random rng;
	struct wf_fabric *fabric;
	struct wf_flow flow[MAX_FLOWS];
	struct wf_flows flows;
	struct wf_bound *bounds;
	uint64_t worst_ps[MAX_FLOWS];
};

struct tally {
	uint64_t flows;
	uint64_t bounded;
	uint64_t reached;
};

static uint32_t below(struct trial *t, uint32_t bound)
{
	return wf_random_below(&t->rng, bound);
}

/* From 1 to @most, and small as often as large. */
static uint32_t some(struct trial *t, uint32_t most)
{
	return pow(most + 1, wf_random_unit(&t->rng));
}

static uint64_t some_delay_ps(struct trial *t, bool whole)
{
	return whole ? 1000 * (some(t, 8) - 1) : below(t, 1000 * some(t, 8));
}

static void vary_switches(struct trial *t, bool whole)
{
	struct wf_params *params = &t->fabric->params;

	params->switching = !below(t, 3);
	params->packet_flits = some(t, 24);
	params->buffer_flits = some(t, 24);
	if (params->switching == WF_CUT_THROUGH)
		params->buffer_flits += params->packet_flits - 1;
	params->route_ps = some_delay_ps(t, whole);
	params->vc_alloc_ps = some_delay_ps(t, whole);
	params->switch_alloc_ps = some_delay_ps(t, whole);
	params->crossbar_ps = some_delay_ps(t, whole);
	params->credit_ps = some_delay_ps(t, whole);
}

static void vary_cables(struct trial *t, bool whole)
{
	struct wf_topo *topo = t->fabric->topo;
	uint32_t odd_rates = below(t, 2) * some(t, 8),
		 odd_delays = below(t, 2) * some(t, 8), i;

	for (i = 0; i < topo->nr_cables; i++) {
		struct wf_cable *cable = &topo->cables[i];

		if (odd_rates && !below(t, odd_rates))
			cable->rate_bps = whole ? cable->rate_bps / some(t, 4) :
						  cable->rate_bps / 100 *
							  (25 + below(t, 300));
		if (odd_delays && !below(t, odd_delays))
			cable->delay_ps = some_delay_ps(t, whole);
	}
}

static void choose_network(struct trial *t, char *words, size_t size)
{
	const struct pairing *pairing;
	uint32_t count = 0;

	if (!below(t, 3)) {
		snprintf(words, size, "topology=%s",
			 grids[below(t, ARRAY_SIZE(grids))]);
		return;
	}
	while (pairings[count].fabric)
		count++;
	pairing = &pairings[below(t, count)];
	for (count = 0; pairing->routings[count];)
		count++;
	snprintf(words, size, "%s routing=%s", pairing->fabric,
		 pairing->routings[below(t, count)]);
}

/* Returns false for one that has no bounds, being adaptive or unsound. */
static bool make_fabric(struct trial *t)
{
	bool own = below(t, 3), whole = below(t, 2);
	const char *preset = own ? "textbook" :
				   presets[below(t, ARRAY_SIZE(presets))];
	struct wf_error ignored;
	char words[128];

	choose_network(t, words, sizeof(words));
	t->fabric =
		rig_fabric("%s preset=%s vcs=%u", words, preset, some(t, 8));
	t->fabric->params.seed = t->seed;
	t->fabric->params.injection = below(t, 2);
	if (own)
		vary_switches(t, whole);
	vary_cables(t, whole);
	if (!t->fabric->routing->adaptive &&
	    (t->flows.private_vcs ||
	     !wf_routing_check_vcs(t->fabric->routing, &ignored)))
		return true;
	wf_fabric_del(t->fabric);
	return false;
}

static struct wf_bound *bounds_of(const struct wf_fabric *fabric,
				  const struct wf_flows *flows)
{
	struct wf_bound *bounds = NULL;

	assert_ok(wf_bounds_new(&bounds, fabric->routing, flows, &err));
	if (!bounds)
		abort();
	return bounds;
}

static void find_bounds(struct trial *t)
{
	wf_bounds_del(t->bounds, t->flows.count);
	t->bounds = bounds_of(t->fabric, &t->flows);
}

/* Periods are near the delays, so that later messages and jitter count. */
static void make_flows(struct trial *t)
{
	const struct wf_params *params = &t->fabric->params;
	uint32_t hosts = t->fabric->topo->nr_hosts, i;
	uint32_t sources = below(t, 2) ? hosts : some(t, hosts);
	uint32_t sinks = below(t, 2) ? hosts : some(t, hosts);
	uint32_t flits = params->packet_flits * some(t, 5), burst = some(t, 6);
	uint32_t slack = some(t, 30);

	t->flows.count = some(t, MAX_FLOWS);
	for (i = 0; i < t->flows.count; i++) {
		struct wf_flow *flow = &t->flow[i];

		flow->src = below(t, sources);
		flow->dst = hosts - 1 - below(t, sinks);
		flow->bytes = below(t, flits * params->flit_bytes + 1);
		flow->burst = 1 + below(t, burst);
		flow->period_ps = 1ULL << 50;
	}
	find_bounds(t);
	for (i = 0; i < t->flows.count; i++)
		t->flow[i].period_ps =
			1 + t->bounds[i].delay_ps / t->flow[i].burst * slack *
				    (0.25 + 0.5 * wf_random_unit(&t->rng));
	find_bounds(t);
}

static void arrived(void *ctx, const struct wf_message *msg, uint64_t time_ps)
{
	uint64_t *worst_ps = &((struct trial *)ctx)->worst_ps[msg->tag];

	*worst_ps = max(*worst_ps, time_ps - msg->time_ps);
}

/* A source that saves up tokens and spends them at random. */
static void send_at_random(struct trial *t, struct wf_engine *engine,
			   uint32_t i)
{
	const struct wf_flow *flow = &t->flow[i];
	struct wf_message msg = { .bytes = flow->bytes,
				  .tag = i,
				  .src = flow->src,
				  .dst = flow->dst,
				  .vc = i };
	uint64_t flits = wf_message_flits(&t->fabric->params, flow->bytes);
	uint64_t depth_ps = (flow->burst - 1) * flow->period_ps, full_ps = 0;
	uint32_t count =
		CROWD_FLITS / t->flows.count / (flits + 2) + flow->burst;

	while (count--) {
		if (!below(t, 2 * flow->burst))
			msg.time_ps += wf_random_unit(&t->rng) *
				       (depth_ps + flow->period_ps);
		if (full_ps > msg.time_ps + depth_ps)
			msg.time_ps = full_ps - depth_ps;
		full_ps = max(full_ps, msg.time_ps) + flow->period_ps;
		assert_int_equal(wf_engine_inject(engine, &msg), 0);
	}
}

/* All flows at once and for longer, with no code of the search's. */
static void run_crowd(struct trial *t)
{
	struct wf_engine_ops ops = { .arrived = arrived };
	struct wf_engine *engine;
	uint32_t i;

	if (t->flows.private_vcs) {
		ops.flags = WF_ENGINE_PRIVATE_VCS;
		t->fabric->params.vcs = t->flows.count;
	}
	assert_ok(wf_engine_new(&engine, t->fabric->routing, &ops, t, &err));
	for (i = 0; i < t->flows.count; i++)
		send_at_random(t, engine, i);
	assert_int_equal(wf_engine_advance(engine, WF_NEVER), 0);
	assert_int_equal(wf_engine_in_flight(engine), 0);
	wf_engine_del(engine);
}

static void check_seed(uint64_t seed, bool private_vcs, struct tally *tally)
{
	struct trial t = {
		.seed = seed,
		.rng = wf_random_stream(seed, private_vcs),
		.flows = { t.flow, 0, private_vcs },
	};
	uint32_t i;

	while (!make_fabric(&t))
		;
	make_flows(&t);
	assert_ok(wf_flows_simulate(t.worst_ps, t.fabric->routing, &t.flows,
				    t.bounds, EFFORT, &err));
	run_crowd(&t);
	for (i = 0; i < t.flows.count; i++) {
		const struct wf_bound *bound = &t.bounds[i];

		if (!t.worst_ps[i] || t.worst_ps[i] > bound->delay_ps)
			fail_msg("seed %" PRIu64 ", flow %u: %" PRIu64
				 " ps against a bound of %.0f",
				 seed, i, t.worst_ps[i], bound->delay_ps);
		assert_int_equal(!bound->verdict, !isinf(bound->delay_ps));
		tally->flows++;
		if (bound->verdict)
			continue;
		assert_true(bound->path_ps > 0 && bound->credit_ps >= 0 &&
			    bound->allocation_ps >= 0);
		assert_true(bound->path_ps + bound->credit_ps +
				    bound->allocation_ps ==
			    bound->delay_ps);
		tally->bounded++;
		tally->reached += t.worst_ps[i] > 0.95 * bound->delay_ps;
	}
	wf_bounds_del(t.bounds, t.flows.count);
	wf_fabric_del(t.fabric);
}

/* WF_SEEDS asks for a longer search. */
static void never_exceeded(void **private_vcs)
{
	uint64_t seeds = strtoull(getenv("WF_SEEDS") ?: "1000", NULL, 10), seed;
	struct tally tally = {};

	for (seed = 0; seed < seeds; seed++)
		check_seed(seed, *private_vcs, &tally);
	print_message("# %" PRIu64 " configurations, %" PRIu64
		      " flows, %" PRIu64 " bounded, %" PRIu64
		      " seen within 5%% of the bound\n",
		      seeds, tally.flows, tally.bounded, tally.reached);
	/* Bounds that are missing or far off would pass without a test. */
	assert_true(tally.bounded > tally.flows / 3);
	assert_true(tally.reached > tally.bounded / 50);
}

static int compare_ratios(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* Of bound over worst seen, for light flows in sets of @count. */
static double median_ratio(const struct wf_fabric *fabric, uint32_t count,
			   bool private_vcs)
{
	struct wf_flow flow[SAMPLE_FLOWS];
	uint64_t worst_ps[SAMPLE_FLOWS];
	double ratios[SAMPLE_FLOWS];
	struct wf_random rng = { 1 };
	uint32_t hosts = fabric->topo->nr_hosts, first, i;

	for (i = 0; i < SAMPLE_FLOWS; i++) {
		uint32_t src = wf_random_below(&rng, hosts);

		flow[i] = (struct wf_flow){
			src,
			(src + 1 + wf_random_below(&rng, hosts - 1)) % hosts,
			256,
			2,
			400000,
			0
		};
	}
	for (first = 0; first < SAMPLE_FLOWS; first += count) {
		struct wf_flows flows = { &flow[first], count, private_vcs };
		struct wf_bound *bounds = bounds_of(fabric, &flows);

		assert_ok(wf_flows_simulate(worst_ps, fabric->routing, &flows,
					    bounds, count * EFFORT / 3, &err));
		for (i = 0; i < count; i++) {
			ratios[first + i] = bounds[i].delay_ps / worst_ps[i];
			assert_true(ratios[first + i] >= 1);
		}
		wf_bounds_del(bounds, count);
	}
	qsort(ratios, SAMPLE_FLOWS, sizeof(ratios[0]), compare_ratios);
	return ratios[SAMPLE_FLOWS / 2];
}

static void tight(void **router)
{
	struct wf_fabric *fabric = rig_fabric(
		"topology=torus:4x4x4 preset=textbook %s", (char *)*router);

	assert_true(median_ratio(fabric, 64, true) <= 1.1);
	assert_true(median_ratio(fabric, 16, false) <= 1.4);
	assert_true(median_ratio(fabric, 64, false) <= 2.5);
	wf_fabric_del(fabric);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		{ "shared_vcs", never_exceeded, .initial_state = NULL },
		{ "private_vcs", never_exceeded, .initial_state = "private" },
		{ "tight_with_2_vcs", tight,
		  .initial_state = "vcs=2 buffer=4flits" },
		{ "tight_with_4_vcs", tight,
		  .initial_state = "vcs=4 buffer=8flits" },
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
