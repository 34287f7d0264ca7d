// SPDX-License-Identifier: MIT
/*
 * With switches of radix r, a group is a three-level fat tree of r * r / 2
 * hosts, whose top switches have as many global cables. A pod is half of a
 * group's leaves and middle switches, joined completely.
 */
#include "topo/groups.h"

#define MAX_RADIX 44U /* the last within WF_MAX_HOSTS */

static uint32_t hyperfattree_nr_ports(const void *ctx, uint32_t node)
{
	const struct wf_topo *topo = ctx;

	return wf_is_host(topo, node) ? 1 : topo->shape.n[0];
}

static uint32_t tier_port(const struct wf_topo *topo, uint32_t group,
			  enum wf_tier tier, uint32_t i, uint32_t port)
{
	return wf_switch_port(
		topo, (group * WF_NR_TIERS + tier) * topo->shape.n[0] + i,
		port);
}

static uint32_t global_port(const struct wf_topo *topo, uint32_t group,
			    uint32_t x)
{
	uint32_t k = topo->shape.n[0] / 2;

	return tier_port(topo, group, WF_TOP, x / k, k + x % k);
}

static void wire_group(struct wf_topo *topo, uint32_t group,
		       const struct wf_params *params)
{
	uint32_t radix = topo->shape.n[0], k = radix / 2, i, u;

	wf_topo_attach_hosts(topo, group * radix * k, radix * k,
			     group * WF_NR_TIERS * radix, k, params);
	for (i = 0; i < radix; i++) {
		for (u = 0; u < k; u++) {
			wf_topo_connect(
				topo, tier_port(topo, group, WF_LEAF, i, k + u),
				tier_port(topo, group, WF_MIDDLE, i / k * k + u,
					  i % k),
				params);
			wf_topo_connect(topo,
					tier_port(topo, group, WF_MIDDLE, i,
						  k + u),
					tier_port(topo, group, WF_TOP,
						  i % 2 * k + u, i / 2),
					params);
		}
	}
}

static int hyperfattree_build(struct wf_topo *topo,
			      const struct wf_params *params,
			      struct wf_error *err)
{
	uint32_t radix = topo->shape.n[0], per_group = radix * radix / 2;
	uint32_t nr_groups = per_group + 1, group;
	int ret;

	if (topo->shape.count != 1 || radix % 4)
		return wf_fail(
			err, EINVAL,
			"give the radix alone, a multiple of 4, as in %s",
			wf_hyperfattree.example);
	ret = wf_topo_reserve(
		topo, radix > MAX_RADIX ? UINT64_MAX : per_group * nr_groups,
		nr_groups * WF_NR_TIERS * radix, hyperfattree_nr_ports, topo,
		err);
	if (ret)
		return ret;
	for (group = 0; group < nr_groups; group++)
		wire_group(topo, group, params);
	wf_groups_connect(topo, nr_groups, per_group, global_port, params);
	return 0;
}

const struct wf_topo_kind wf_hyperfattree = {
	.name = "hyperfattree",
	.example = "hyperfattree:8",
	.default_routing = "minimal",
	.build = hyperfattree_build,
	.worst_case = wf_groups_worst_case,
};
