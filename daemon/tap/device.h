/* SPDX-License-Identifier: MIT */
#ifndef FABD_TAP_DEVICE_H
#define FABD_TAP_DEVICE_H

#include "daemon/hosts.h"

/* Opens a host's TAP device, which is made unless it is there. Returns its fd. */
int tap_device_open(struct host_link *link, uint64_t rate_bps,
		    struct wf_error *err);

#endif
