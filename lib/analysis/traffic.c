// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/pattern.h"
#include "analysis/traffic.h"
#include "base/units.h"
#include "base/util.h"
#include "route/multicast.h"

#define MAX_TREES 4096U
/* Per port, where a host can work on several messages at once. */
#define MESSAGES_AHEAD 8U
#define LAST_CREATION_PS 4e18
/* Apart from the streams that the engine and the patterns draw from. */
#define SENDER_STREAMS 0x7366000000000000
#define TREE_STREAM 0x7472000000000000

/* In each slot of one flit's time, a stream makes a message or not. */
struct stream {
	struct wf_random rng;
	uint64_t slot; /* the first that is still to be decided */
	double slot_ps;
	double slots_per_log; /* 1 / log(the chance of no message) */
};

struct tree {
	uint32_t *port_ids;
	uint32_t nr_ports;
};

struct wf_traffic {
	const struct wf_routing *routing;
	struct wf_engine *engine;
	struct wf_pattern pattern;
	struct stream *streams; /* the senders', and then the trees' */
	uint32_t *stream_of_host;
	struct tree *trees;
	uint32_t nr_senders;
	uint32_t nr_trees;
	uint32_t first_group;
	uint64_t bytes;
	uint64_t start_ps;
};

int wf_multicast_parse(const char *text, struct wf_multicast_spec *spec,
		       struct wf_error *err)
{
	char *copy = strdup(text), *load = copy, *trees, *members;
	uint64_t nr_trees = 0, nr_members = 0;
	int ret;

	if (!copy)
		return wf_no_memory(err);
	trees = strsep(&load, "xX");
	members = strsep(&load, ":");
	ret = load ? wf_parse_count(trees, 1, MAX_TREES, &nr_trees, err) :
		     wf_fail(err, EINVAL,
			     "'%s' is not TREESxMEMBERS:LOAD, as in 2x8:0.4",
			     text);
	ret = ret ?: wf_parse_count(members, 1, WF_MAX_HOSTS, &nr_members, err);
	ret = ret ?: wf_parse_real(load, WF_MIN_LOAD, 1, &spec->load, err);
	spec->nr_trees = nr_trees;
	spec->nr_members = nr_members;
	free(copy);
	return ret;
}

double wf_host_flits_per_ps(const struct wf_routing *routing, uint32_t host)
{
	double flits = 0;
	uint32_t id;

	wf_for_each_port(routing->topo, host, id)
		if (wf_port_is_live(routing->topo, id))
			flits += 1.0 /
				 (double)wf_port_timing(routing, id).flit_ps;
	return flits;
}

static void init_stream(struct wf_traffic *t, uint32_t index,
			double flits_per_ps, double load, uint64_t seed)
{
	uint64_t flits = wf_message_flits(t->routing->params, t->bytes);

	t->streams[index] = (struct stream){
		.rng = wf_random_stream(seed, SENDER_STREAMS + index),
		.slot_ps = 1 / flits_per_ps,
		.slots_per_log = 1 / log1p(-load / (double)flits),
	};
}

/* The source comes first in @hosts, and then the members. */
static void draw_hosts(uint32_t *hosts, uint32_t nr, uint32_t wanted,
		       struct wf_random *rng)
{
	uint32_t i;

	for (i = 0; i < wanted; i++) {
		uint32_t j = i + wf_random_below(rng, nr - i), host = hosts[j];

		hosts[j] = hosts[i];
		hosts[i] = host;
	}
}

static int plant_trees(struct wf_traffic *t, const struct wf_traffic_spec *spec,
		       struct wf_error *err)
{
	const struct wf_multicast_spec *multicast = &spec->multicast;
	struct wf_random rng = wf_random_stream(spec->seed, TREE_STREAM);
	uint32_t *hosts = t->pattern.members, i;

	if (multicast->nr_trees &&
	    multicast->nr_members >= t->pattern.nr_members)
		return wf_fail(
			err, EINVAL,
			"a multicast to %u members needs more hosts; the most here is %u",
			multicast->nr_members, t->pattern.nr_members - 1);
	for (i = 0; i < multicast->nr_trees; i++) {
		struct tree *tree = &t->trees[i];
		int ret;

		draw_hosts(hosts, t->pattern.nr_members,
			   multicast->nr_members + 1, &rng);
		ret = wf_multicast_tree(t->routing, hosts[0], hosts + 1,
					multicast->nr_members,
					wf_random_next(&rng), &tree->port_ids,
					&tree->nr_ports, err);
		if (ret)
			return ret == -EOPNOTSUPP ? -EINVAL : ret;
		t->nr_trees++;
		init_stream(t, t->nr_senders + i,
			    wf_host_flits_per_ps(t->routing, hosts[0]),
			    multicast->load, spec->seed);
	}
	return 0;
}

static int build(struct wf_traffic *t, const struct wf_traffic_spec *spec,
		 struct wf_error *err)
{
	const struct wf_params *params = t->routing->params;
	const struct wf_topo *topo = t->routing->topo;
	uint32_t nr_trees = spec->multicast.nr_trees, i;
	int ret;

	ret = wf_pattern_init(&t->pattern, spec->pattern, topo, spec->hosts,
			      spec->nr_hosts, spec->seed, err);
	if (ret)
		return ret;
	t->bytes = spec->message_bytes ?:
			   params->packet_flits * params->flit_bytes;
	t->nr_senders = spec->load > 0 ? t->pattern.nr_senders : 0;
	t->streams = calloc(t->nr_senders + nr_trees + 1, sizeof(*t->streams));
	t->stream_of_host = calloc(topo->nr_hosts, sizeof(uint32_t));
	t->trees = calloc(nr_trees + 1, sizeof(*t->trees));
	if (!t->streams || !t->stream_of_host || !t->trees)
		return wf_no_memory(err);
	for (i = 0; i < t->nr_senders; i++) {
		uint32_t host = t->pattern.senders[i];

		t->stream_of_host[host] = i;
		init_stream(t, i, wf_host_flits_per_ps(t->routing, host),
			    spec->load, spec->seed);
	}
	return plant_trees(t, spec, err);
}

int wf_traffic_new(struct wf_traffic **traffic,
		   const struct wf_routing *routing,
		   const struct wf_traffic_spec *spec, struct wf_error *err)
{
	struct wf_traffic *t = calloc(1, sizeof(*t));
	int ret;

	if (!t)
		return wf_no_memory(err);
	t->routing = routing;
	ret = build(t, spec, err);
	if (ret)
		wf_traffic_del(t);
	else
		*traffic = t;
	return ret;
}

void wf_traffic_del(struct wf_traffic *t)
{
	if (!t)
		return;
	while (t->nr_trees)
		free(t->trees[--t->nr_trees].port_ids);
	free(t->trees);
	free(t->stream_of_host);
	free(t->streams);
	wf_pattern_uninit(&t->pattern);
	free(t);
}

static uint32_t source_of(const struct wf_traffic *t, uint32_t index)
{
	if (index < t->nr_senders)
		return t->pattern.senders[index];
	return t->routing->topo
		->ports[t->trees[index - t->nr_senders].port_ids[0]]
		.node;
}

static int inject_next(struct wf_traffic *t, uint32_t index, uint32_t src)
{
	struct stream *stream = &t->streams[index];
	struct wf_message msg = { .bytes = t->bytes, .src = src };
	double created_ps;

	/* The empty slots before a message are geometrically distributed. */
	stream->slot += (uint64_t)(log(1 - wf_random_unit(&stream->rng)) *
				   stream->slots_per_log);
	created_ps = (double)stream->slot++ * stream->slot_ps + 0.5;
	if (created_ps > LAST_CREATION_PS)
		return 0;
	msg.time_ps = t->start_ps + (uint64_t)created_ps;
	msg.tag = WF_TRAFFIC_TAG | msg.time_ps;
	if (index < t->nr_senders)
		msg.dst = wf_pattern_draw(&t->pattern, index, &stream->rng);
	else
		msg.group = t->first_group + index - t->nr_senders;
	return wf_engine_inject(t->engine, &msg);
}

/* One is enough where messages can only leave one after the other. */
static uint32_t messages_ahead(const struct wf_traffic *t, uint32_t host)
{
	const struct wf_params *params = t->routing->params;
	uint32_t ports = wf_node_nr_ports(t->routing->topo, host);
	bool interleaved = params->injection == WF_INJECT_ROUND_ROBIN &&
			   wf_message_flits(params, t->bytes) >
				   params->packet_flits;

	return ports > 1 || interleaved ? MESSAGES_AHEAD * ports : 1;
}

int wf_traffic_start(struct wf_traffic *t, struct wf_engine *engine,
		     uint64_t time_ps, struct wf_error *err)
{
	uint32_t i, n;

	t->engine = engine;
	t->start_ps = time_ps;
	for (i = 0; i < t->nr_trees; i++) {
		int group = wf_engine_add_group(engine, t->trees[i].port_ids,
						t->trees[i].nr_ports, err);

		if (group < 0)
			return group;
		t->first_group = group - i;
	}
	for (i = 0; i < wf_traffic_nr_streams(t); i++)
		for (n = messages_ahead(t, source_of(t, i)); n; n--)
			if (inject_next(t, i, source_of(t, i)))
				return wf_no_memory(err);
	return 0;
}

int wf_traffic_sent(struct wf_traffic *t, const struct wf_message *msg)
{
	uint32_t index = msg->group ?
				 t->nr_senders + msg->group - t->first_group :
				 t->stream_of_host[msg->src];

	return inject_next(t, index, msg->src);
}

uint32_t wf_traffic_nr_streams(const struct wf_traffic *t)
{
	return t->nr_senders + t->nr_trees;
}

struct wf_stream_state wf_traffic_stream(const struct wf_traffic *t,
					 uint32_t index, uint64_t now_ps)
{
	const struct stream *stream = &t->streams[index];
	double gap_ps = stream->slot_ps / -expm1(1 / stream->slots_per_log);
	double behind_ps = (double)(now_ps - t->start_ps) -
			   (double)stream->slot * stream->slot_ps;

	return (struct wf_stream_state){ gap_ps, fmax(behind_ps, 0) / gap_ps,
					 index >= t->nr_senders };
}

double wf_traffic_full_flits_per_ps(const struct wf_traffic *t)
{
	double flits = 0;
	uint32_t i;

	for (i = 0; i < t->nr_senders; i++)
		flits += 1 / t->streams[i].slot_ps;
	return flits;
}
