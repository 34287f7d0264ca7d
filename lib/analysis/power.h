/* SPDX-License-Identifier: MIT */
#ifndef WF_POWER_H
#define WF_POWER_H

#include "topo/topo.h"

/*
 * What the switches draw: so much for each port with a live cable, and so much
 * for each crosspoint, of which a switch has the square of those ports.
 */
struct wf_power {
	uint64_t ports;
	uint64_t crosspoints;
	double watts;
};

struct wf_power wf_power_of(const struct wf_topo *topo,
			    const struct wf_params *params);

#endif
