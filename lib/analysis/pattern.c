// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/pattern.h"
#include "base/text.h"
#include "base/units.h"
#include "base/suggest.h"
#include "base/util.h"
#include "topo/cluster.h"
#include "topo/grid.h"

#define DEFAULT_HOT_SHARE 0.1
#define PERMUTATION_STREAM 0x7065726d00000000

/* The hosts of a pattern, as places 0 to n - 1. */
struct places {
	const struct wf_topo *topo;
	const uint32_t *hosts; /* NULL if each host is its own place */
	uint32_t n;
	struct wf_grid grid; /* a ring, unless the places are a whole grid */
	uint32_t *shuffled;
};

static uint32_t host_at(const struct places *p, uint32_t place)
{
	return p->hosts ? p->hosts[place] : place;
}

static uint32_t side_of(uint32_t n)
{
	return lround(sqrt(n));
}

static uint32_t transpose(const struct places *p, uint32_t i)
{
	uint32_t side = side_of(p->n);

	return i % side * side + i / side;
}

static uint32_t bitcomp(const struct places *p, uint32_t i)
{
	return p->n - 1 - i;
}

static uint32_t bitrev(const struct places *p, uint32_t i)
{
	uint32_t reversed = 0, bit;

	for (bit = 1; bit < p->n; bit <<= 1)
		reversed = reversed << 1 | !!(i & bit);
	return reversed;
}

static uint32_t shuffle(const struct places *p, uint32_t i)
{
	return 2 * i % p->n + 2 * i / p->n;
}

static uint32_t move(const struct places *p, uint32_t i, bool nearly_half)
{
	uint32_t place = 0, d;

	for (d = 0; d < p->grid.nr_dims; d++) {
		const struct wf_grid_dim *dim = &p->grid.dims[d];
		uint32_t step = nearly_half ? (dim->size - 1) / 2 : 1;

		place += (wf_grid_coord(dim, i) + step) % dim->size *
			 dim->stride;
	}
	return place;
}

static uint32_t tornado(const struct places *p, uint32_t i)
{
	return move(p, i, true);
}

static uint32_t neighbour(const struct places *p, uint32_t i)
{
	return move(p, i, false);
}

static uint32_t shuffled(const struct places *p, uint32_t i)
{
	return p->shuffled[i];
}

static uint32_t worst_case(const struct places *p, uint32_t i)
{
	return p->topo->kind->worst_case(p->topo, i);
}

static const char *is_square(const struct places *p)
{
	return side_of(p->n) * side_of(p->n) == p->n ?
		       NULL :
		       "a square number of hosts, such as 16 or 64";
}

static const char *is_power_of_two(const struct places *p)
{
	return p->n & (p->n - 1) ? "a power of two hosts, such as 16 or 32" :
				   NULL;
}

static const char *is_whole_and_known(const struct places *p)
{
	return !p->hosts && p->topo->kind->worst_case ?
		       NULL :
		       "all hosts of a generated topology";
}

static const struct kind {
	const char *name;
	const char *alias;
	uint32_t (*target)(const struct places *p, uint32_t place);
	/* Returns what the places lack, if anything. */
	const char *(*check)(const struct places *p);
	bool hot;
} kinds[] = {
	{ .name = "uniform" },
	{ "transpose", .target = transpose, .check = is_square },
	{ "bitcomp", .target = bitcomp },
	{ "bitrev", .target = bitrev, .check = is_power_of_two },
	{ "shuffle", .target = shuffle, .check = is_power_of_two },
	{ "tornado", .target = tornado },
	{ "neighbour", "neighbor", .target = neighbour },
	{ "hotspot", .hot = true },
	{ "random-permutation", "randperm", .target = shuffled },
	{ "worst-case", "worst", worst_case, .check = is_whole_and_known },
};

static const struct kind *find_kind(const char *name, struct wf_error *err)
{
	struct wf_offer offer = { .typed = name };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcasecmp(name, kinds[i].name) ||
		    (kinds[i].alias && !strcasecmp(name, kinds[i].alias)))
			return &kinds[i];
	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		wf_offer_add(&offer, kinds[i].name);
	wf_error_set(err, "no traffic '%s'", name);
	wf_offer_tell(&offer, "use one of:", err);
	return NULL;
}

static void shuffle_places(struct places *p, uint64_t seed)
{
	struct wf_random rng = wf_random_stream(seed, PERMUTATION_STREAM);
	uint32_t i;

	for (i = 0; i < p->n; i++) {
		uint32_t j = wf_random_below(&rng, i + 1);

		p->shuffled[i] = p->shuffled[j];
		p->shuffled[j] = i;
	}
}

static void place_hosts(struct wf_pattern *pattern, const struct kind *kind,
			const struct places *p)
{
	uint32_t i;

	for (i = 0; i < p->n; i++) {
		uint32_t host = host_at(p, i);
		uint32_t target =
			kind->target ? host_at(p, kind->target(p, i)) : WF_NONE;

		if (!wf_node_is_live(p->topo, host))
			continue;
		pattern->members[pattern->nr_members++] = host;
		if (target != WF_NONE && !wf_node_is_live(p->topo, target))
			continue;
		pattern->targets[pattern->nr_senders] = target;
		pattern->senders[pattern->nr_senders++] = host;
	}
}

/* @options is NULL, "HOST" or "HOST,SHARE". */
static int aim_at_hotspot(struct wf_pattern *pattern,
			  const struct wf_topo *topo, char *options,
			  struct wf_error *err)
{
	const char *host = strsep(&options, ",");
	uint32_t i;
	int ret = 0;

	pattern->target_share = DEFAULT_HOT_SHARE;
	if (options)
		ret = wf_parse_real(options, 0, 1, &pattern->target_share, err);
	for (i = 0; !ret && i < pattern->nr_senders; i++) {
		uint32_t *target = &pattern->targets[i];

		*target = pattern->members[0];
		if (host)
			ret = wf_destination_find(topo, pattern->senders[i],
						  host, target, err);
		if (!ret && !wf_node_is_live(topo, *target))
			ret = wf_fail(err, EINVAL,
				      "'%s' is down; name a live host", host);
	}
	if (ret)
		wf_error_prefix(err, "hotspot:HOST,SHARE");
	return ret;
}

static int fill(struct wf_pattern *pattern, char *text, struct places *p,
		uint64_t seed, struct wf_error *err)
{
	const struct kind *kind = find_kind(wf_trim(strsep(&text, ":")), err);

	if (!kind)
		return -EINVAL;
	if (text && !kind->hot)
		return wf_fail(err, EINVAL,
			       "traffic '%s' takes no ':%s'; leave that out",
			       kind->name, text);
	if (kind->check && kind->check(p))
		return wf_fail(err, EINVAL,
			       "traffic '%s' needs %s, but has %u hosts of %s",
			       kind->name, kind->check(p), p->n,
			       p->topo->kind->name);
	if (kind->target == shuffled)
		shuffle_places(p, seed);
	place_hosts(pattern, kind, p);
	if (!pattern->nr_senders)
		return wf_fail(
			err, EINVAL,
			"traffic '%s' has no pair of live hosts; fail fewer",
			kind->name);
	pattern->target_share = kind->target ? 1 : 0;
	return kind->hot ? aim_at_hotspot(pattern, p->topo, text, err) : 0;
}

int wf_pattern_init(struct wf_pattern *pattern, const char *name,
		    const struct wf_topo *topo, const uint32_t *hosts,
		    uint32_t nr_hosts, uint64_t seed, struct wf_error *err)
{
	uint32_t n = hosts ? nr_hosts : topo->nr_hosts;
	struct places places = {
		.topo = topo,
		.hosts = hosts,
		.n = n,
		.grid = { .nr_dims = 1,
			  .dims = { { .size = n, .stride = 1 } } },
		.shuffled = calloc(n + 1, sizeof(uint32_t)),
	};
	char *text = strdup(name);
	int ret;

	if (!hosts && wf_topo_is_grid(topo))
		places.grid = wf_grid_of(topo);
	*pattern = (struct wf_pattern){
		.senders = calloc(n + 1, sizeof(uint32_t)),
		.targets = calloc(n + 1, sizeof(uint32_t)),
		.members = calloc(n + 1, sizeof(uint32_t)),
	};
	if (text && places.shuffled && pattern->senders && pattern->targets &&
	    pattern->members)
		ret = fill(pattern, text, &places, seed, err);
	else
		ret = wf_no_memory(err);
	if (ret)
		wf_pattern_uninit(pattern);
	free(places.shuffled);
	free(text);
	return ret;
}

void wf_pattern_uninit(struct wf_pattern *pattern)
{
	free(pattern->members);
	free(pattern->targets);
	free(pattern->senders);
	*pattern = (struct wf_pattern){ 0 };
}

uint32_t wf_pattern_draw(const struct wf_pattern *pattern, uint32_t sender,
			 struct wf_random *rng)
{
	if (pattern->target_share > 0 &&
	    wf_random_unit(rng) < pattern->target_share)
		return pattern->targets[sender];
	return pattern->members[wf_random_below(rng, pattern->nr_members)];
}
