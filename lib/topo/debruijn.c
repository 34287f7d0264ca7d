// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <string.h>

#include "topo/debruijn.h"

#define MAX_DEGREE 6U

/* Left shifts and then right shifts, without @x itself and without repeats. */
static uint32_t neighbours(const struct wf_topo *topo, uint32_t x,
			   uint32_t *list)
{
	uint32_t base = wf_debruijn_base(topo), size = topo->nr_hosts;
	uint32_t count = 0, i, seen;

	for (i = 0; i < 2 * base; i++) {
		uint32_t y = i < base ? (x * base + i) % size :
					x / base + (i - base) * (size / base);

		for (seen = 0; seen < count && list[seen] != y; seen++)
			;
		if (y != x && seen == count)
			list[count++] = y;
	}
	return count;
}

static uint32_t debruijn_nr_ports(const void *ctx, uint32_t node)
{
	const struct wf_topo *topo = ctx;
	uint32_t list[MAX_DEGREE];

	if (wf_is_host(topo, node))
		return 1;
	return neighbours(topo, node - topo->nr_hosts, list) + 1;
}

static uint32_t port_towards(const struct wf_topo *topo, uint32_t x, uint32_t y)
{
	uint32_t list[MAX_DEGREE], count = neighbours(topo, x, list), port = 0;

	while (port < count && list[port] != y)
		port++;
	return wf_switch_port(topo, x, port);
}

static int debruijn_build(struct wf_topo *topo, const struct wf_params *params,
			  struct wf_error *err)
{
	uint64_t size = 1;
	uint32_t x, i;
	int ret;

	if (topo->shape.count != 1)
		return wf_fail(err, EINVAL,
			       "give the number of digits alone, as in %s",
			       topo->kind->example);
	for (i = 0; i < topo->shape.n[0] && size <= WF_MAX_HOSTS; i++)
		size *= wf_debruijn_base(topo);
	ret = wf_topo_reserve(topo, size, size, debruijn_nr_ports, topo, err);
	if (ret)
		return ret;
	/* The code of all zeroes. */
	topo->root_switch = topo->kind == &wf_excess ? size / 2 : 0;

	for (x = 0; x < size; x++) {
		uint32_t list[MAX_DEGREE], count = neighbours(topo, x, list);

		wf_topo_connect(topo, wf_port_id(topo, x, 0),
				wf_switch_port(topo, x, count), params);
		for (i = 0; i < count; i++)
			if (list[i] > x)
				wf_topo_connect(topo,
						wf_switch_port(topo, x, i),
						port_towards(topo, list[i], x),
						params);
	}
	return 0;
}

/*
 * The string backwards with every digit changed. Its ends have little in
 * common with the source's, so routes are long, and half way along they all
 * pass the few strings that mirror themselves in that way.
 */
static uint32_t debruijn_worst_case(const struct wf_topo *topo, uint32_t host)
{
	uint32_t base = wf_debruijn_base(topo), dst = 0, i;

	for (i = 0; i < topo->shape.n[0]; i++, host /= base)
		dst = dst * base + (host + 1) % base;
	return dst;
}

/* "c" and the digits, the most significant first. */
static uint32_t find_code(const struct wf_topo *topo, const char *name)
{
	const char *digits = topo->kind == &wf_excess ? "-0+" : "01";
	uint32_t host = 0;

	if (tolower((unsigned char)*name++) != 'c' ||
	    strlen(name) != topo->shape.n[0] || name[strspn(name, digits)])
		return WF_NONE;
	for (; *name; name++)
		host = host * wf_debruijn_base(topo) +
		       (strchr(digits, *name) - digits);
	return host;
}

const struct wf_topo_kind wf_debruijn = {
	.name = "debruijn",
	.example = "debruijn:6",
	.build = debruijn_build,
	.worst_case = debruijn_worst_case,
	.find_host = find_code,
	.host_forms = "or c and a whole code of 0 and 1, as in c0110",
};

const struct wf_topo_kind wf_excess = {
	.name = "excess",
	.example = "excess:4",
	.build = debruijn_build,
	.worst_case = debruijn_worst_case,
	.find_host = find_code,
	.host_forms = "or c and a whole code of -, 0 and +, as in c+0-0",
};
