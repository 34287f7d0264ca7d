// SPDX-License-Identifier: MIT
/* A net file for ibsim, which takes speeds as ibnetdiscover prints them. */
#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "base/util.h"
#include "topo/export/export.h"
#include "topo/import/speeds.h"

#define MAX_ID_BYTES 64U

/* Such as 4xEDR, or "" if InfiniBand has no such rate. */
static struct wf_text speed_of(uint64_t rate_bps)
{
	static const unsigned int widths[] = { WF_IB_USUAL_LANES, 2, 1, 8, 12 };
	struct wf_text text = {};
	size_t width, i;

	for (width = 0; width < ARRAY_SIZE(widths); width++)
		for (i = 0; i < WF_NR_IB_SPEEDS && !*text.s; i++)
			if (widths[width] * wf_ib_speeds[i].lane_bps ==
			    rate_bps)
				snprintf(text.s, sizeof(text.s), "%ux%s",
					 widths[width], wf_ib_speeds[i].name);
	return text;
}

static bool all_have_speeds(const struct wf_topo *topo)
{
	uint32_t i;

	for (i = 0; i < topo->nr_cables; i++)
		if (!topo->cables[i].down &&
		    !*speed_of(topo->cables[i].rate_bps).s)
			return false;
	return true;
}

/* Port 0 is a switch's own, so a node that counts from 0 moves up by one. */
static uint32_t port_number(const struct wf_topo *topo, uint32_t id)
{
	uint32_t first = topo->first_port[topo->ports[id].node];

	return wf_port_number(topo, id) + !wf_port_number(topo, first);
}

static int write_record(const struct wf_export *export, uint32_t node,
			bool with_speeds, struct wf_error *err)
{
	const struct wf_topo *topo = export->topo;
	uint32_t id,
		nr_ports = port_number(topo, topo->first_port[node + 1] - 1);
	struct wf_name name = wf_node_name(topo, node);
	bool host = wf_is_host(topo, node);

	if (nr_ports > WF_IB_MAX_PORT)
		return wf_fail(
			err, EINVAL,
			"ibsim has ports up to %u, and %s needs %u; export DOT",
			WF_IB_MAX_PORT, name.s, nr_ports);
	if (strlen(name.s) > MAX_ID_BYTES)
		return wf_fail(
			err, EINVAL,
			"ibsim has names of up to %u bytes, and %s is longer; export DOT",
			MAX_ID_BYTES, name.s);
	if (topo->guids && topo->guids[node])
		fprintf(export->out, "%sguid=0x%" PRIx64 "\n",
			host ? "ca" : "switch", topo->guids[node]);
	fprintf(export->out, "%s\t%u \"%s\"\n", host ? "Hca" : "Switch",
		nr_ports, name.s);
	wf_for_each_port(topo, node, id) {
		if (!wf_port_is_live(topo, id))
			continue;
		fprintf(export->out, "[%u]\t\"%s\"[%u]", port_number(topo, id),
			wf_node_name(topo, wf_peer_node(topo, id)).s,
			port_number(topo, topo->ports[id].peer));
		/* ibsim looks for the speed after a LID; 0 is unassigned. */
		if (with_speeds)
			fprintf(export->out, "\t# lid 0 %s",
				speed_of(wf_port_cable(topo, id)->rate_bps).s);
		fputc('\n', export->out);
	}
	fputc('\n', export->out);
	return 0;
}

int wf_export_ibsim(struct wf_export *export, struct wf_error *err)
{
	const struct wf_topo *topo = export->topo;
	bool with_speeds = !export->wiring_only && all_have_speeds(topo);
	uint32_t node;
	int ret;

	ret = wf_export_without_delays(export, "ibsim's files have no delays",
				       err);
	if (!ret && !with_speeds)
		ret = wf_export_without_rates(
			export, "ibsim's files have only InfiniBand's rates",
			err);
	for (node = 0; node < wf_nr_nodes(topo) && !ret; node++)
		if (wf_node_is_live(topo, node))
			ret = write_record(export, node, with_speeds, err);
	return ret;
}
