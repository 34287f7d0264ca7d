/* SPDX-License-Identifier: MIT */
#ifndef FABD_MEMBER_H
#define FABD_MEMBER_H

#include "live/site.h"

/*
 * Turns this process, which is root's, into one of whoever has connected to
 * @fd, on a host. It leaves descriptors open, for the caller to close all at once.
 * After a failure the process is fit only to exit.
 */
int member_become(int fd, const struct wf_site *site, uint32_t host,
		  const char *hostname, struct wf_error *err);

#endif
