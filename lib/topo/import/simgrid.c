// SPDX-License-Identifier: MIT
/*
 * SimGrid's platform files: the clusters, and the routes between them. expat
 * fetches nothing, so the DOCTYPE's address is only text.
 */
#include <expat.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "base/util.h"
#include "topo/import/cluster.h"
#include "topo/import/hostlist.h"
#include "topo/import/steps.h"

struct reader {
	struct wf_draft *draft;
	struct wf_error *err;
	XML_Parser parser;
	unsigned int lines_skipped;
	int ret;
	struct wf_index gateways; /* clusters, to the switch that leads out */
	struct wf_index links; /* to their place in link_draft */
	struct wf_draft link_draft; /* only keeps the figures of <link>s */
	struct wf_draft_cable route;
	bool in_route;
	const char *prefix; /* of the cluster's hosts */
	const char *suffix;
};

static const char *attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (!strcasecmp(attributes[0], name))
			return attributes[1];
	return NULL;
}

static int require(const char **attributes, const char *name,
		   const char **value, struct wf_error *err)
{
	*value = attribute(attributes, name);
	return *value ? 0 :
			wf_fail(err, EINVAL, "the attribute %s is missing",
				name);
}

/* Letter case matters: Bps is bytes, as is a bare number, and bps is bits. */
static int take_rate(const char *text, struct wf_draft_cable *cable,
		     struct wf_error *err)
{
	static const char prefixes[] = "kMGT";
	char *unit;
	double rate = strtod(text, &unit);
	bool is_number = unit != text;
	const char *prefix;

	unit += strspn(unit, " ");
	prefix = *unit ? strchr(prefixes, *unit == 'K' ? 'k' : *unit) : NULL;
	if (prefix) {
		bool binary = unit[1] == 'i';

		rate *= pow(binary ? 1024 : 1000,
			    (double)(prefix - prefixes + 1));
		unit += 1 + binary;
	}
	if (is_number && !strcmp(unit, "bps"))
		return wf_draft_set_rate(cable, rate, err);
	if (is_number && (!strcmp(unit, "Bps") || (!*unit && !prefix)))
		return wf_draft_set_rate(cable, 8 * rate, err);
	return wf_fail(
		err, EINVAL,
		"'%s' is not a bandwidth; write one like 125MBps for bytes or 1Gbps for bits",
		text);
}

/* A bare number is in seconds. */
static int take_delay(const char *text, struct wf_draft_cable *cable,
		      struct wf_error *err)
{
	char *unit;
	double seconds = strtod(text, &unit);

	if (*unit || unit == text)
		return wf_draft_parse_delay(cable, text, err);
	return wf_draft_set_delay(cable, seconds * WF_PS_PER_S, err);
}

static int take_host(void *ctx, const char *number, struct wf_error *err)
{
	struct reader *r = ctx;
	uint32_t node, expected = r->draft->nr_nodes;
	char *name;
	int ret;

	if (asprintf(&name, "%s%llu%s", r->prefix, strtoull(number, NULL, 10),
		     r->suffix) < 0)
		return wf_no_memory(err);
	ret = wf_draft_node_as(r->draft, WF_ROLE_HOST, name, &node, err);
	if (!ret && node != expected)
		ret = wf_fail(err, EINVAL, "the host %s comes twice", name);
	free(name);
	return ret;
}

static int count_host(void *ctx, const char *number, struct wf_error *err)
{
	uint32_t *count = ctx;

	return ++*count > WF_MAX_HOSTS ? -E2BIG : 0;
}

/* A radical is what stands within the brackets of a hostlist. */
static int take_hosts(struct reader *r, const char *radical, uint32_t *count,
		      struct wf_error *err)
{
	struct wf_hostlist_sink counter = { count_host, count },
				taker = { take_host, r };
	char *list;
	int ret;

	if (asprintf(&list, "[%s]", radical) < 0)
		return wf_no_memory(err);
	ret = strchr(radical, ']') ? -EINVAL :
				     wf_hostlist_expand(list, &counter, err);
	if (ret == -E2BIG)
		ret = wf_fail(err, EINVAL, "more than the limit of %u hosts",
			      WF_MAX_HOSTS);
	else if (ret)
		wf_error_set(err, "radical '%s' is not a list such as 0-15,32",
			     radical);
	else
		ret = wf_hostlist_expand(list, &taker, err);
	free(list);
	return ret;
}

/* A path across a flat cluster has two cables, which share the backbone's delay. */
static int take_backbone(struct wf_cluster *cluster, const char **attributes,
			 struct wf_error *err)
{
	const char *rate = attribute(attributes, "bb_bw");
	struct wf_draft_cable backbone = {};
	int ret;

	ret = take_delay(attribute(attributes, "bb_lat") ?: "0", &backbone,
			 err);
	if (!ret && rate)
		ret = take_rate(rate, &backbone, err);
	if (ret)
		return ret;
	cluster->link.delay_ps += backbone.delay_ps / 2;
	if (rate &&
	    backbone.rate_bps / cluster->nr_hosts < cluster->link.rate_bps)
		wf_draft_warn(
			cluster->draft, cluster->draft->line,
			"the backbone of %s becomes a switch that never blocks, so bb_bw is no limit",
			cluster->id);
	return 0;
}

static int take_cluster(struct reader *r, const char **attributes,
			struct wf_error *err)
{
	const char *topology = attribute(attributes, "topology") ?: "FLAT";
	const char *radical, *rate, *delay;
	struct wf_cluster cluster = {
		.draft = r->draft,
		.id = attribute(attributes, "id") ?: "cluster",
		.first_host = r->draft->nr_nodes,
		.link = wf_draft_cable(r->draft, WF_NONE, WF_NONE),
	};
	uint32_t *gateway = wf_index_slot(&r->gateways, cluster.id);
	int ret;

	if (!gateway)
		return wf_no_memory(err);
	if (*gateway != WF_NONE)
		return wf_fail(err, EINVAL, "a second cluster '%s'",
			       cluster.id);
	r->prefix = attribute(attributes, "prefix") ?: "";
	r->suffix = attribute(attributes, "suffix") ?: "";
	ret = require(attributes, "radical", &radical, err);
	ret = ret ?: require(attributes, "bw", &rate, err);
	ret = ret ?: require(attributes, "lat", &delay, err);
	ret = ret ?: take_rate(rate, &cluster.link, err);
	ret = ret ?: take_delay(delay, &cluster.link, err);
	ret = ret ?: take_hosts(r, radical, &cluster.nr_hosts, err);
	if (!ret && !strcasecmp(topology, "FLAT"))
		ret = take_backbone(&cluster, attributes, err);
	if (attribute(attributes, "limiter_link"))
		wf_draft_warn(r->draft, r->draft->line,
			      "the limiter_link of %s is not modelled",
			      cluster.id);
	ret = ret   ?:
		      wf_cluster_wire(
			      &cluster, topology,
			      attribute(attributes, "topo_parameters") ?: "",
			      err);
	*gateway = r->draft->nr_nodes - 1;
	return ret;
}

static int take_link(struct reader *r, const char **attributes,
		     struct wf_error *err)
{
	struct wf_draft_cable link = {};
	const char *id, *rate;
	uint32_t *slot;
	int ret;

	ret = require(attributes, "id", &id, err);
	ret = ret ?: require(attributes, "bandwidth", &rate, err);
	ret = ret ?: take_rate(rate, &link, err);
	ret = ret   ?:
		      take_delay(attribute(attributes, "latency") ?: "0", &link,
				 err);
	if (ret)
		return ret;
	slot = wf_index_slot(&r->links, id);
	if (!slot)
		return wf_no_memory(err);
	*slot = r->link_draft.nr_cables;
	return wf_draft_add_cable(&r->link_draft, &link, err);
}

static int begin_route(struct reader *r, const char **attributes,
		       struct wf_error *err)
{
	const char *src = attribute(attributes, "src") ?: "";
	const char *dst = attribute(attributes, "dst") ?: "";

	r->route = wf_draft_cable(r->draft, wf_index_find(&r->gateways, src),
				  wf_index_find(&r->gateways, dst));
	r->route.delay_ps = 0;
	r->in_route = r->route.node[0] != WF_NONE &&
		      r->route.node[1] != WF_NONE;
	if (!r->in_route)
		wf_draft_warn(
			r->draft, r->draft->line,
			"leaving out the route from %s to %s, which are not both clusters",
			src, dst);
	return 0;
}

/* A route is one cable: as slow as its slowest link, and as long as them all. */
static int take_hop(struct reader *r, const char **attributes,
		    struct wf_error *err)
{
	const char *id = attribute(attributes, "id") ?: "";
	uint32_t index = wf_index_find(&r->links, id);
	const struct wf_draft_cable *link;

	if (!r->in_route)
		return 0;
	if (index == WF_NONE)
		return wf_fail(err, EINVAL, "no <link> '%s' above this route",
			       id);
	link = &r->link_draft.cables[index];
	r->route.rate_bps =
		min(r->route.rate_bps ?: link->rate_bps, link->rate_bps);
	return wf_draft_set_delay(&r->route, r->route.delay_ps + link->delay_ps,
				  err);
}

static int leave_out(struct reader *r, const char **attributes,
		     struct wf_error *err)
{
	wf_draft_warn(r->draft, r->draft->line,
		      "leaving out '%s', which is not in a <cluster>",
		      attribute(attributes, "id") ?: "");
	return 0;
}

static const struct {
	const char *name;
	int (*begin)(struct reader *r, const char **attributes,
		     struct wf_error *err);
} elements[] = {
	{ "cluster", take_cluster },  { "link", take_link },
	{ "zoneRoute", begin_route }, { "ASroute", begin_route },
	{ "link_ctn", take_hop },     { "host", leave_out },
	{ "router", leave_out },      { "cabinet", leave_out },
	{ "peer", leave_out },
};

static void note_line(struct reader *r)
{
	r->draft->line = r->lines_skipped + XML_GetCurrentLineNumber(r->parser);
}

static void on_start(void *data, const char *name, const char **attributes)
{
	struct reader *r = data;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(elements) && !r->ret; i++) {
		if (strcasecmp(name, elements[i].name) != 0)
			continue;
		note_line(r);
		r->ret = elements[i].begin(r, attributes, r->err);
	}
}

static void on_end(void *data, const char *name)
{
	struct reader *r = data;

	if (r->ret || !r->in_route || !strcasestr(name, "route"))
		return;
	r->in_route = false;
	r->ret = wf_draft_add_cable(r->draft, &r->route, r->err);
}

static int parse(struct reader *r, struct wf_error *err)
{
	const char *text = r->draft->text;

	/* XML allows nothing before its declaration, but editors put it there. */
	for (; *text && strchr(" \t\n", *text); text++)
		r->lines_skipped += *text == '\n';
	XML_SetUserData(r->parser, r);
	XML_SetElementHandler(r->parser, on_start, on_end);
	if (XML_Parse(r->parser, text, strlen(text), true) != XML_STATUS_OK &&
	    !r->ret) {
		note_line(r);
		return wf_fail(err, EINVAL, "bad XML: %s",
			       XML_ErrorString(XML_GetErrorCode(r->parser)));
	}
	if (r->ret)
		return r->ret;
	r->draft->line = 0;
	if (!r->draft->nr_nodes)
		return wf_fail(
			err, EINVAL,
			"no <cluster>; of XML files, only SimGrid's clusters are read");
	return 0;
}

int wf_read_simgrid(struct wf_draft *draft, struct wf_error *err)
{
	struct reader r = {
		.draft = draft,
		.err = err,
		.parser = XML_ParserCreate(NULL),
	};
	int ret;

	if (!r.parser)
		return wf_no_memory(err);
	ret = parse(&r, err);
	/* A route that is not symmetrical comes once for each direction. */
	if (!ret)
		wf_draft_pair_ends(draft, WF_REPEATS_ARE_PARALLEL);
	XML_ParserFree(r.parser);
	wf_draft_uninit(&r.link_draft);
	wf_index_uninit(&r.links);
	wf_index_uninit(&r.gateways);
	return ret;
}
