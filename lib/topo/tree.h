/* SPDX-License-Identifier: MIT */
#ifndef WF_TREE_H
#define WF_TREE_H

#include "topo/topo.h"

/*
 * The k-ary n-tree. Switch w of level l is number l * k^(n-1) + w, and level 0
 * holds the hosts. Ports 0 to k-1 lead down, and ports k to 2k-1 up.
 */
extern const struct wf_topo_kind wf_tree;

/*
 * The fat tree. Switches are numbered leaves first, then spines, both pod by
 * pod, and then cores. A switch's ports lead down first, and then up.
 */
extern const struct wf_topo_kind wf_fattree;

/* A level of a regular tree, in which each host lies below one down-port. */
struct wf_tree_level {
	uint32_t first_switch;
	uint32_t copies; /* so many switches in a row have the same hosts below */
	uint32_t hosts_per_port;
	uint32_t nr_down;
	uint32_t nr_up;
};

/* Fill in at most WF_MAX_DIMS levels. They return 0 for any other graph. */
unsigned int wf_tree_levels(const struct wf_topo *topo,
			    struct wf_tree_level *levels);
unsigned int wf_fattree_levels(const struct wf_topo *topo,
			       struct wf_tree_level *levels);

#endif
