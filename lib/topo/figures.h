/* SPDX-License-Identifier: MIT */
#ifndef WF_FIGURES_H
#define WF_FIGURES_H

#include "topo/topo.h"

/* Cables that are down do not count. */
struct wf_topo_figures {
	uint32_t switch_cables;
	uint32_t host_cables;

	/* In switch cables, over the pairs of hosts that are connected at all. */
	uint32_t diameter;
	double mean_distance;
	/*
	 * 0 if those two are exact. Otherwise they were seen from so many hosts,
	 * and the diameter may be larger.
	 */
	uint32_t nr_sampled;
};

int wf_topo_measure(const struct wf_topo *topo, struct wf_topo_figures *figures,
		    struct wf_error *err);

/* Cables that part the live hosts into two halves, and their rate one way. */
struct wf_cut {
	uint32_t cables;
	double rate_bps;
};

/* The narrowest of a few likely cuts, so the true bisection is no wider. */
int wf_topo_bisect(const struct wf_topo *topo, struct wf_cut *cut,
		   struct wf_error *err);

#endif
