// SPDX-License-Identifier: MIT
/* What users call nodes and cables. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "topo/topo.h"

struct wf_name wf_node_name(const struct wf_topo *topo, uint32_t node)
{
	struct wf_name name;

	if (topo->names)
		snprintf(name.s, sizeof(name.s), "%s", topo->names[node]);
	else if (wf_is_host(topo, node))
		snprintf(name.s, sizeof(name.s), "h%u", node);
	else
		snprintf(name.s, sizeof(name.s), "s%u", node - topo->nr_hosts);
	return name;
}

struct wf_name wf_port_name(const struct wf_topo *topo, uint32_t port_id)
{
	uint32_t node = topo->ports[port_id].node;
	struct wf_name name;

	snprintf(name.s, sizeof(name.s), "%.110s:%u",
		 wf_node_name(topo, node).s, port_id - topo->first_port[node]);
	return name;
}

/* A bare number is a host. */
static uint32_t lookup(const struct wf_topo *topo, const char *name)
{
	bool is_switch = tolower((unsigned char)name[0]) == 's';
	unsigned long number;
	uint32_t node;
	char *end;

	for (node = 0; topo->names && node < wf_nr_nodes(topo); node++)
		if (!strcasecmp(topo->names[node], name))
			return node;

	name += is_switch || tolower((unsigned char)name[0]) == 'h';
	if (!isdigit((unsigned char)name[0]))
		return WF_NONE;
	number = strtoul(name, &end, 10);
	if (*end || number >= (is_switch ? topo->nr_switches : topo->nr_hosts))
		return WF_NONE;
	return is_switch ? wf_switch_node(topo, number) : number;
}

int wf_node_find(const struct wf_topo *topo, const char *name, uint32_t *node,
		 struct wf_error *err)
{
	*node = lookup(topo, name);
	if (*node == WF_NONE)
		return wf_fail(
			err, EINVAL,
			"no node '%s'; there are h0 to h%u and s0 to s%u", name,
			topo->nr_hosts - 1, topo->nr_switches - 1);
	return 0;
}

int wf_host_find(const struct wf_topo *topo, const char *name, uint32_t *host,
		 struct wf_error *err)
{
	*host = lookup(topo, name);
	if (!wf_is_host(topo, *host))
		return wf_fail(err, EINVAL, "no host '%s'; there are h0 to h%u",
			       name, topo->nr_hosts - 1);
	return 0;
}

static int fail_one(struct wf_topo *topo, char *name, struct wf_error *err)
{
	char *port_text = strrchr(name, ':');
	uint32_t node, id;
	uint64_t port;
	int ret;

	if (port_text)
		*port_text++ = '\0';
	ret = wf_node_find(topo, name, &node, err);
	if (ret)
		return ret;
	if (!port_text) {
		wf_for_each_port(topo, node, id)
			if (wf_port_is_live(topo, id))
				wf_port_cable(topo, id)->down = true;
		return 0;
	}

	ret = wf_parse_count(port_text, 0, wf_node_nr_ports(topo, node) - 1,
			     &port, err);
	if (ret) {
		wf_error_prefix(err, "port of %s", name);
		return ret;
	}
	id = wf_port_id(topo, node, port);
	if (topo->ports[id].peer == WF_NONE)
		return wf_fail(err, EINVAL, "%s has no cable",
			       wf_port_name(topo, id).s);
	wf_port_cable(topo, id)->down = true;
	return 0;
}

int wf_topo_fail(struct wf_topo *topo, const char *list, struct wf_error *err)
{
	char *copy = strdup(list), *rest = copy;
	int ret = 0;

	if (!copy)
		return wf_no_memory(err);
	while (rest && !ret) {
		char *name = wf_trim(strsep(&rest, ","));

		if (*name)
			ret = fail_one(topo, name, err);
	}
	free(copy);
	return ret;
}
