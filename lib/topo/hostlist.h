/* SPDX-License-Identifier: MIT */
#ifndef WF_HOSTLIST_H
#define WF_HOSTLIST_H

#include "topo/topo.h"

/* Reads "h0,h4-h7" into @hosts, in order. Returns how many, at most @room. */
int wf_hosts_parse(const struct wf_topo *topo, const char *list,
		   uint32_t *hosts, uint32_t room, struct wf_error *err);

#endif
