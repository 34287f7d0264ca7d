/* SPDX-License-Identifier: MIT */
#ifndef WF_FIGURES_H
#define WF_FIGURES_H

#include "topo/topo.h"

/* Cables that are down do not count. */
struct wf_topo_figures {
	uint32_t switch_cables;
	uint32_t host_cables;
	/* The most switch cables between two hosts that are connected at all. */
	uint32_t diameter;
};

int wf_topo_measure(const struct wf_topo *topo, struct wf_topo_figures *figures,
		    struct wf_error *err);

#endif
