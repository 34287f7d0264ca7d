/* SPDX-License-Identifier: MIT */
#ifndef FABD_EVENTS_H
#define FABD_EVENTS_H

#include "daemon/model.h"

/* What monitors are told. docs/observing.md lists the events and their keys. */

/* Takes over @details. */
void event_announce(struct model *model, const char *kind, json_t *details);

/* One for each cable, switch and host that is to differ in @new. */
void event_announce_changes(struct model *model, const struct wf_topo *new);

#endif
