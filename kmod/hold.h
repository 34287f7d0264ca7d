/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _WORMFAB_HOLD_H
#define _WORMFAB_HOLD_H

#include "fabric.h"

int wormfab_hold_open(struct wormfab_fabric *fabric);
void wormfab_hold_close(struct wormfab_fabric *fabric);

/* These need the fabric's lock. */
bool wormfab_hold_is_full(struct wormfab_fabric *fabric);
void wormfab_hold_stop(struct wormfab_link *link);
void wormfab_hold_wake(struct wormfab_fabric *fabric);

#endif
