// SPDX-License-Identifier: MIT
#include "topo/tree.h"

static uint32_t tree_nr_ports(const void *ctx, uint32_t node)
{
	const struct wf_topo *topo = ctx;
	uint32_t k = topo->shape.n[0];

	if (wf_is_host(topo, node))
		return 1;
	return node < wf_nr_nodes(topo) - topo->nr_hosts / k ? 2 * k : k;
}

/* Up-port u leads to the switch above whose digit @level is u. */
static void wire_level(struct wf_topo *topo, uint32_t level, uint32_t weight,
		       const struct wf_params *params)
{
	uint32_t k = topo->shape.n[0], width = topo->nr_hosts / k, w, u;
	uint32_t first = wf_switch_node(topo, level * width);

	for (w = 0; w < width; w++) {
		uint32_t digit = w / weight % k;
		uint32_t above = first + width + w - digit * weight;

		for (u = 0; u < k; u++)
			wf_topo_connect(
				topo, wf_port_id(topo, first + w, k + u),
				wf_port_id(topo, above + u * weight, digit),
				params);
	}
}

static int tree_build(struct wf_topo *topo, const struct wf_params *params,
		      struct wf_error *err)
{
	uint32_t k = topo->shape.n[0], n = topo->shape.n[1];
	uint32_t level, weight = 1;
	uint64_t nr_hosts = 1;
	int ret;

	if (topo->shape.count != 2 || k < 2 || k > WF_MAX_HOPS)
		return wf_fail(
			err, EINVAL,
			"give an arity from 2 to %u and the levels, as in %s",
			WF_MAX_HOPS, wf_tree.example);
	for (level = 0; level < n && nr_hosts <= WF_MAX_HOSTS; level++)
		nr_hosts *= k;
	ret = wf_topo_reserve(topo, nr_hosts, nr_hosts / k * n, tree_nr_ports,
			      topo, err);
	if (ret)
		return ret;

	topo->host_period = 1;
	wf_topo_attach_hosts(topo, 0, topo->nr_hosts, 0, k, params);
	for (level = 0; level + 1 < n; level++, weight *= k)
		wire_level(topo, level, weight, params);
	return 0;
}

unsigned int wf_tree_levels(const struct wf_topo *topo,
			    struct wf_tree_level *levels)
{
	uint32_t k = topo->shape.n[0], n = topo->shape.n[1];
	uint32_t level, weight = 1;

	if (topo->kind != &wf_tree)
		return 0;
	for (level = 0; level < n; level++, weight *= k)
		levels[level] = (struct wf_tree_level){
			.first_switch = level * (topo->nr_hosts / k),
			.copies = weight,
			.hosts_per_port = weight,
			.nr_down = k,
			.nr_up = level + 1 < n ? k : 0,
		};
	return n;
}

/* Every route passes the top level. */
static uint32_t tree_worst_case(const struct wf_topo *topo, uint32_t host)
{
	return (host + topo->nr_hosts / topo->shape.n[0]) % topo->nr_hosts;
}

const struct wf_topo_kind wf_tree = {
	.name = "tree",
	.example = "tree:4,3",
	.default_routing = "random",
	.build = tree_build,
	.worst_case = tree_worst_case,
};
