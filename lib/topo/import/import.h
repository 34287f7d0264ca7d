/* SPDX-License-Identifier: MIT */
#ifndef WF_IMPORT_H
#define WF_IMPORT_H

#include "topo/topo.h"

extern const struct wf_topo_kind wf_imported;

/*
 * Fills in a zeroed @topo from a file, whose content tells its format. Errors
 * start with the file and line. The same files always give the same graph:
 *
 *  - Hosts and switches are each in the natural order of their names.
 *  - A name is one word of valid UTF-8, is not a number, and differs from all
 *    others by more than letter case.
 *  - Every port has a cable, which joins a switch to another node.
 *  - There is a host, but the graph may be in pieces.
 */
int wf_topo_import(struct wf_topo *topo, const char *path,
		   const struct wf_topo_options *options,
		   const struct wf_params *params, struct wf_error *err);

#endif
