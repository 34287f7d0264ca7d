// SPDX-License-Identifier: MIT
/* DOT has a place for everything. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"
#include "topo/export/export.h"

static void write_node(const struct wf_export *export, uint32_t node)
{
	const struct wf_topo *topo = export->topo;

	fputc('\t', export->out);
	wf_write_dot(wf_node_name(topo, node).s, export->out);
	fprintf(export->out, " [%s",
		wf_is_host(topo, node) ? "role=host" :
					 "role=switch, shape=box");
	if (topo->guids && topo->guids[node])
		fprintf(export->out, ", guid=\"0x%016" PRIx64 "\"",
			topo->guids[node]);
	fputs("];\n", export->out);
}

static void write_cable(const struct wf_export *export,
			const struct wf_cable *cable)
{
	const struct wf_topo *topo = export->topo;
	unsigned int end;

	for (end = 0; end < 2; end++) {
		uint32_t id = cable->ends[end];

		fputs(end ? " -- " : "\t", export->out);
		wf_write_dot(wf_node_name(topo, topo->ports[id].node).s,
			     export->out);
		fprintf(export->out, ":%u", wf_port_number(topo, id));
	}
	if (!export->wiring_only)
		fprintf(export->out, " [rate=\"%s\", delay=\"%s\"]",
			wf_spell_rate(cable->rate_bps).s,
			wf_spell_time(cable->delay_ps).s);
	fputs(";\n", export->out);
}

int wf_export_dot(struct wf_export *export, struct wf_error *err)
{
	const struct wf_topo *topo = export->topo;
	uint32_t i;

	fputs("graph fabric {\n", export->out);
	for (i = 0; i < wf_nr_nodes(topo); i++)
		if (wf_node_is_live(topo, i))
			write_node(export, i);
	for (i = 0; i < topo->nr_cables; i++)
		if (!topo->cables[i].down)
			write_cable(export, &topo->cables[i]);
	fputs("}\n", export->out);
	return 0;
}
