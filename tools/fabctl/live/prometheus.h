/* SPDX-License-Identifier: MIT */
#ifndef FABCTL_PROMETHEUS_H
#define FABCTL_PROMETHEUS_H

#include "tools/fabctl/live/site.h"

/* A fabric's counters and survey, in Prometheus's text exposition format. */
void prometheus_print(const struct wf_site *site, const struct wf_topo *topo,
		      const json_t *stats);

#endif
