// SPDX-License-Identifier: MIT
#include "base/util.h"
#include "topo/groups.h"

/* Any more would give a packet too many hops to choose from. */
#define MAX_NUMBER WF_MAX_HOPS

struct wf_dragonfly_shape wf_dragonfly_of(const struct wf_topo *topo)
{
	const uint32_t *n = topo->shape.n;
	uint32_t ports = n[1] * n[2], others = n[3] ? n[3] - 1 : ports;

	return (struct wf_dragonfly_shape){
		.hosts_per_switch = n[0],
		.switches = n[1],
		.nr_groups = others + 1,
		.globals = ports - ports % others,
	};
}

static uint32_t dragonfly_nr_ports(const void *ctx, uint32_t node)
{
	const struct wf_topo *topo = ctx;
	const uint32_t *n = topo->shape.n;

	return wf_is_host(topo, node) ? 1 : n[0] + n[1] - 1 + n[2];
}

static uint32_t global_port(const struct wf_topo *topo, uint32_t group,
			    uint32_t x)
{
	struct wf_dragonfly_shape d = wf_dragonfly_of(topo);

	return wf_switch_port(topo,
			      group * d.switches + wf_dragonfly_gateway(&d, x),
			      wf_dragonfly_global_port(&d, x));
}

static void wire_group(struct wf_topo *topo, const struct wf_dragonfly_shape *d,
		       uint32_t first, const struct wf_params *params)
{
	uint32_t a, b;

	for (a = 0; a < d->switches; a++)
		for (b = a + 1; b < d->switches; b++)
			wf_topo_connect(topo,
					wf_switch_port(topo, first + a,
						       wf_dragonfly_local_port(
							       d, a, b)),
					wf_switch_port(topo, first + b,
						       wf_dragonfly_local_port(
							       d, b, a)),
					params);
}

static int check_shape(const struct wf_shape *shape, struct wf_error *err)
{
	const uint32_t *n = shape->n;

	if (shape->count != 3 && shape->count != 4)
		return wf_fail(
			err, EINVAL,
			"give hosts per switch, switches per group, global cables per switch and perhaps the groups, as in %s",
			wf_dragonfly.example);
	if (n[0] > MAX_NUMBER || n[1] > MAX_NUMBER || n[2] > MAX_NUMBER)
		return wf_fail(
			err, EINVAL,
			"the limit for each of the first three numbers is %u",
			MAX_NUMBER);
	if (n[3] == 1 || n[3] > n[1] * n[2] + 1)
		return wf_fail(
			err, EINVAL,
			"%u global cables from each group can join 2 to %u groups, not %u",
			n[1] * n[2], n[1] * n[2] + 1, n[3]);
	return 0;
}

static int dragonfly_build(struct wf_topo *topo, const struct wf_params *params,
			   struct wf_error *err)
{
	struct wf_dragonfly_shape d;
	uint64_t nr_switches;
	uint32_t first;
	int ret;

	ret = check_shape(&topo->shape, err);
	if (ret)
		return ret;
	d = wf_dragonfly_of(topo);
	nr_switches = (uint64_t)d.nr_groups * d.switches;
	ret = wf_topo_reserve(topo, nr_switches * d.hosts_per_switch,
			      nr_switches, dragonfly_nr_ports, topo, err);
	if (ret)
		return ret;
	wf_topo_attach_hosts(topo, 0, topo->nr_hosts, 0, d.hosts_per_switch,
			     params);
	for (first = 0; first < nr_switches; first += d.switches)
		wire_group(topo, &d, first, params);
	wf_groups_connect(topo, d.nr_groups, d.globals, global_port, params);
	return 0;
}

const struct wf_topo_kind wf_dragonfly = {
	.name = "dragonfly",
	.example = "dragonfly:4,8,4",
	.default_routing = "minimal",
	.build = dragonfly_build,
	.worst_case = wf_groups_worst_case,
};
