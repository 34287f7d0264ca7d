/* SPDX-License-Identifier: MIT */
#ifndef REFERENCE_H
#define REFERENCE_H

#include "engine_rig.h"

/*
 * Fills in an outcome for each of @msgs, which are in order of time, and the
 * counters of each port. Every message must have a route.
 */
void reference_run(const struct wf_routing *routing, bool private_vcs,
		   const struct wf_message *msgs, uint32_t nr_msgs,
		   struct outcome *outcomes, struct wf_port_counters *counters);

#endif
