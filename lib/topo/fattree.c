// SPDX-License-Identifier: MIT
/*
 * In a pod, every leaf has a cable to every spine. A pod's cables to the cores
 * are dealt out in turn at both ends, until each spine and each core has one:
 * cable i joins spine i mod SPINES to core i mod CORES.
 */
#include "base/util.h"
#include "topo/tree.h"

struct fattree {
	uint32_t leaves; /* in a pod */
	uint32_t hosts_per_leaf;
	uint32_t spines; /* in a pod */
	uint32_t pods;
	uint32_t cores;
	uint32_t uplinks; /* of a pod */
};

static struct fattree fattree_of(const struct wf_topo *topo)
{
	const uint32_t *n = topo->shape.n;

	return (struct fattree){
		n[0], n[1], n[2], n[3] ?: 1, n[4], n[4] ? max(n[2], n[4]) : 0,
	};
}

/* How many of a pod's uplinks go to number @i of @among switches. */
static uint32_t share(const struct fattree *f, uint32_t i, uint32_t among)
{
	return (f->uplinks + among - 1 - i) / among;
}

static uint32_t fattree_nr_ports(const void *ctx, uint32_t node)
{
	const struct wf_topo *topo = ctx;
	struct fattree f = fattree_of(topo);
	uint32_t sw = node - topo->nr_hosts;

	if (wf_is_host(topo, node))
		return 1;
	if (sw < f.pods * f.leaves)
		return f.hosts_per_leaf + f.spines;
	sw -= f.pods * f.leaves;
	if (sw < f.pods * f.spines)
		return f.leaves + share(&f, sw % f.spines, f.spines);
	return f.pods * share(&f, sw - f.pods * f.spines, f.cores);
}

static void wire_pod(struct wf_topo *topo, const struct fattree *f,
		     uint32_t pod, const struct wf_params *params)
{
	uint32_t first_spine = f->pods * f->leaves + pod * f->spines;
	uint32_t first_core = f->pods * (f->leaves + f->spines);
	uint32_t leaf, i;

	for (leaf = 0; leaf < f->leaves; leaf++)
		for (i = 0; i < f->spines; i++)
			wf_topo_connect(
				topo,
				wf_switch_port(topo, pod * f->leaves + leaf,
					       f->hosts_per_leaf + i),
				wf_switch_port(topo, first_spine + i, leaf),
				params);
	for (i = 0; f->cores && i < f->uplinks; i++) {
		uint32_t core = i % f->cores;
		uint32_t port = pod * share(f, core, f->cores) + i / f->cores;

		wf_topo_connect(
			topo,
			wf_switch_port(topo, first_spine + i % f->spines,
				       f->leaves + i / f->spines),
			wf_switch_port(topo, first_core + core, port), params);
	}
}

static int fattree_build(struct wf_topo *topo, const struct wf_params *params,
			 struct wf_error *err)
{
	struct fattree f = fattree_of(topo);
	uint64_t nr_leaves = (uint64_t)f.pods * f.leaves;
	uint32_t pod;
	int ret;

	if (topo->shape.count != 3 && topo->shape.count != 5)
		return wf_fail(
			err, EINVAL,
			"give LEAVES,HOSTS_PER_LEAF,SPINES and perhaps PODS,CORES, as in %s",
			wf_fattree.example);
	if (f.spines > WF_MAX_HOPS || f.cores > WF_MAX_HOPS * f.spines)
		return wf_fail(
			err, EINVAL,
			"more than the limit of %u cables up from a switch",
			WF_MAX_HOPS);
	ret = wf_topo_reserve(
		topo, min(nr_leaves, WF_MAX_HOSTS + 1UL) * f.hosts_per_leaf,
		nr_leaves + (uint64_t)f.pods * f.spines + f.cores,
		fattree_nr_ports, topo, err);
	if (ret)
		return ret;
	topo->host_period = 1;
	wf_topo_attach_hosts(topo, 0, topo->nr_hosts, 0, f.hosts_per_leaf,
			     params);
	for (pod = 0; pod < f.pods; pod++)
		wire_pod(topo, &f, pod, params);
	return 0;
}

unsigned int wf_fattree_levels(const struct wf_topo *topo,
			       struct wf_tree_level *levels)
{
	struct fattree f = fattree_of(topo);

	if (topo->kind != &wf_fattree || f.cores % f.spines)
		return 0;
	levels[0] =
		(struct wf_tree_level){ 0, 1, 1, f.hosts_per_leaf, f.spines };
	levels[1] = (struct wf_tree_level){ f.pods * f.leaves, f.spines,
					    f.hosts_per_leaf, f.leaves,
					    f.cores / f.spines };
	levels[2] = (struct wf_tree_level){ f.pods * (f.leaves + f.spines),
					    f.cores,
					    f.leaves * f.hosts_per_leaf, f.pods,
					    0 };
	return f.cores ? 3 : 2;
}

/* To the next pod, or failing that to the next leaf. */
static uint32_t fattree_worst_case(const struct wf_topo *topo, uint32_t host)
{
	struct fattree f = fattree_of(topo);

	return (host + f.hosts_per_leaf * (f.pods > 1 ? f.leaves : 1)) %
	       topo->nr_hosts;
}

const struct wf_topo_kind wf_fattree = {
	.name = "fattree",
	.example = "fattree:8,16,4",
	.default_routing = "dmodk",
	.build = fattree_build,
	.worst_case = fattree_worst_case,
};
