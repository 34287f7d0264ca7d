/* SPDX-License-Identifier: MIT */
#ifndef FABCTL_COUNTERS_H
#define FABCTL_COUNTERS_H

#include "live/stats.h"
#include "tools/fabctl/live/site.h"

/* The counters of the daemon if there is one, the module and the hosts. */
json_t *counters_read(const struct wf_site *site);

#endif
