/* SPDX-License-Identifier: MIT */
#ifndef FABD_DOOR_H
#define FABD_DOOR_H

#include "daemon/fabd.h"

/*
 * Forks the doorman, which ends with the daemon. Call it while @lock_fd is all
 * that the daemon holds, so that no device or ring outlives the daemon in it.
 */
int door_start(struct fabd *fabd, int lock_fd, struct wf_error *err);

#endif
