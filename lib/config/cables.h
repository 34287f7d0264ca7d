/* SPDX-License-Identifier: MIT */
#ifndef WF_CABLES_H
#define WF_CABLES_H

#include "topo/topo.h"

/* Applies a list such as "s0:1 rate=10Gbit delay=1us, s2:0 delay=5ns". */
int wf_cables_apply(struct wf_topo *topo, const char *list,
		    struct wf_error *err);

/* The port id of NODE:PORT. */
int wf_cable_find(const struct wf_topo *topo, const char *name,
		  uint32_t *port_id, struct wf_error *err);

#endif
