/* SPDX-License-Identifier: MIT */
#ifndef FABCTL_SHOW_H
#define FABCTL_SHOW_H

#include "live/site.h"

void show_fabric(const struct wf_site *site, bool json);

#endif
