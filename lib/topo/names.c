// SPDX-License-Identifier: MIT
/* What users call nodes and cables. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "topo/topo.h"

#define GUID_DIGITS 16U
#define DIGITS "0123456789"

struct wf_label {
	const char *name;
	uint64_t guid;
	uint32_t node;
};

static int compare_names(const void *a, const void *b)
{
	const struct wf_label *x = a, *y = b;

	return strcasecmp(x->name, y->name);
}

static int compare_guids(const void *a, const void *b)
{
	const struct wf_label *x = a, *y = b;

	return (x->guid > y->guid) - (x->guid < y->guid);
}

int wf_topo_index_names(struct wf_topo *topo, struct wf_error *err)
{
	uint32_t count = wf_nr_nodes(topo), node;
	struct wf_label *labels;

	if (!topo->names)
		return 0;
	labels = calloc(count, 2 * sizeof(*labels));
	if (!labels)
		return wf_no_memory(err);
	for (node = 0; node < count; node++) {
		labels[node] = (struct wf_label){
			.name = topo->names[node],
			.guid = topo->guids ? topo->guids[node] : 0,
			.node = node,
		};
		labels[count + node] = labels[node];
	}
	qsort(labels, count, sizeof(*labels), compare_names);
	qsort(labels + count, count, sizeof(*labels), compare_guids);
	free(topo->labels);
	topo->labels = labels;
	return 0;
}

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
	struct wf_name name;

	snprintf(name.s, sizeof(name.s), "%.110s:%u",
		 wf_node_name(topo, topo->ports[port_id].node).s,
		 wf_port_number(topo, port_id));
	return name;
}

uint64_t wf_guid_of(const char *text)
{
	bool any_length = !strncasecmp(text, "0x", 2);
	size_t len;

	if (any_length || (*text && strchr("SHRshr", *text) && text[1] == '-'))
		text += 2;
	len = strspn(text, "0123456789abcdefABCDEF");
	if (text[len] || len > GUID_DIGITS ||
	    (len < GUID_DIGITS && !any_length))
		return 0;
	return strtoull(text, NULL, 16);
}

static uint32_t lookup_label(const struct wf_topo *topo, const char *name)
{
	struct wf_label key = { .name = name, .guid = wf_guid_of(name) };
	uint32_t count = wf_nr_nodes(topo);
	const struct wf_label *found;

	found = bsearch(&key, topo->labels, count, sizeof(key), compare_names);
	if (!found && key.guid)
		found = bsearch(&key, topo->labels + count, count, sizeof(key),
				compare_guids);
	return found ? found->node : WF_NONE;
}

static uint32_t number_below(const char *text, uint32_t bound)
{
	unsigned long number = strtoul(text, NULL, 10);

	if (!*text || text[strspn(text, DIGITS)] || number >= bound)
		return WF_NONE;
	return number;
}

/*
 * A bare number is a host. Where switches have names of their own, s3 means
 * nothing else: a file may well call its first switch that.
 */
static uint32_t lookup(const struct wf_topo *topo, const char *name)
{
	uint32_t found = topo->labels ? lookup_label(topo, name) : WF_NONE;
	int letter = tolower((unsigned char)name[0]);

	if (found != WF_NONE)
		return found;
	if (letter == 's' && !topo->labels) {
		found = number_below(name + 1, topo->nr_switches);
		return found != WF_NONE ? wf_switch_node(topo, found) : found;
	}
	found = number_below(name + (letter == 'h'), topo->nr_hosts);
	if (found == WF_NONE && topo->kind->find_host)
		return topo->kind->find_host(topo, name);
	return found;
}

static void append_range(const struct wf_topo *topo, const char *before,
			 uint32_t first, uint32_t count, struct wf_error *err)
{
	wf_error_append(err, "%s %s to %s", before, wf_node_name(topo, first).s,
			wf_node_name(topo, first + count - 1).s);
}

int wf_node_find(const struct wf_topo *topo, const char *name, uint32_t *node,
		 struct wf_error *err)
{
	*node = lookup(topo, name);
	if (*node != WF_NONE)
		return 0;
	wf_error_set(err, "no node '%s'", name);
	append_range(topo, "; there are", 0, topo->nr_hosts, err);
	append_range(topo, " and", topo->nr_hosts, topo->nr_switches, err);
	return -EINVAL;
}

int wf_host_find(const struct wf_topo *topo, const char *name, uint32_t *host,
		 struct wf_error *err)
{
	*host = lookup(topo, name);
	if (wf_is_host(topo, *host))
		return 0;
	wf_error_set(err, "no host '%s'", name);
	append_range(topo, "; there are", 0, topo->nr_hosts, err);
	if (topo->kind->host_forms)
		wf_error_append(err, ", %s", topo->kind->host_forms);
	return -EINVAL;
}

int wf_port_find(const struct wf_topo *topo, uint32_t node, const char *text,
		 uint32_t *port_id, struct wf_error *err)
{
	const char *digits = text;
	uint32_t number, id;

	while (isalpha((unsigned char)*digits))
		digits++;
	number = number_below(digits, WF_NONE);
	wf_for_each_port(topo, node, id) {
		if (wf_port_number(topo, id) != number)
			continue;
		*port_id = id;
		if (topo->ports[id].peer != WF_NONE)
			return 0;
		return wf_fail(err, EINVAL, "%s has no cable",
			       wf_port_name(topo, id).s);
	}
	wf_error_set(err, "no port '%s' on %s", text,
		     wf_node_name(topo, node).s);
	if (wf_node_nr_ports(topo, node))
		wf_error_append(err, "; its cables are on ports %u to %u",
				wf_port_number(topo, topo->first_port[node]),
				wf_port_number(topo, id - 1));
	return -EINVAL;
}

static int fail_one(struct wf_topo *topo, char *name, struct wf_error *err)
{
	char *port_text = strrchr(name, ':');
	uint32_t node, id;
	int ret;

	if (port_text)
		*port_text++ = '\0';
	ret = wf_node_find(topo, wf_trim(name), &node, err);
	if (ret)
		return ret;
	if (!port_text) {
		wf_for_each_port(topo, node, id)
			if (wf_port_is_live(topo, id))
				wf_port_cable(topo, id)->down = true;
		return 0;
	}

	ret = wf_port_find(topo, node, wf_trim(port_text), &id, err);
	if (!ret)
		wf_port_cable(topo, id)->down = true;
	return ret;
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
