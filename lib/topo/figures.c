// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "topo/figures.h"

/* In cables, host cables included. Hosts never forward. */
static uint32_t farthest_host(const struct wf_topo *topo, uint32_t src,
			      uint32_t *distance, uint32_t *queue)
{
	uint32_t head, tail = 0, id, farthest = 0;

	memset(distance, 0xff, wf_nr_nodes(topo) * sizeof(*distance));
	distance[src] = 0;
	queue[tail++] = src;
	for (head = 0; head < tail; head++) {
		wf_for_each_port(topo, queue[head], id) {
			uint32_t peer;

			if (!wf_port_is_live(topo, id))
				continue;
			peer = wf_peer_node(topo, id);
			if (distance[peer] != WF_NONE)
				continue;
			distance[peer] = distance[queue[head]] + 1;
			if (wf_is_host(topo, peer))
				farthest = distance[peer];
			else
				queue[tail++] = peer;
		}
	}
	return farthest;
}

int wf_topo_measure(const struct wf_topo *topo, struct wf_topo_figures *figures,
		    struct wf_error *err)
{
	uint32_t *space = calloc(wf_nr_nodes(topo), 2 * sizeof(*space));
	uint32_t nr_sources, i, longest = 2;

	if (!space)
		return wf_no_memory(err);
	*figures = (struct wf_topo_figures){};
	for (i = 0; i < topo->nr_cables; i++) {
		const struct wf_cable *cable = &topo->cables[i];

		if (cable->down)
			continue;
		if (wf_is_host(topo, topo->ports[cable->ends[0]].node) ||
		    wf_is_host(topo, topo->ports[cable->ends[1]].node))
			figures->host_cables++;
		else
			figures->switch_cables++;
	}

	/* In a grid or tree with nothing down, no host is more remote than h0. */
	nr_sources = figures->host_cables + figures->switch_cables ==
				     topo->nr_cables ?
			     1 :
			     topo->nr_hosts;
	for (i = 0; i < nr_sources; i++)
		longest =
			max(longest, farthest_host(topo, i, space,
						   space + wf_nr_nodes(topo)));
	figures->diameter = longest - 2;
	free(space);
	return 0;
}
