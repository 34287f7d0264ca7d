/* SPDX-License-Identifier: MIT */
#ifndef WF_TREE_H
#define WF_TREE_H

#include "topo/topo.h"

/*
 * The k-ary n-tree. Switch w of level l is number l * k^(n-1) + w, and level 0
 * holds the hosts. Ports 0 to k-1 lead down, and ports k to 2k-1 up.
 */
extern const struct wf_topo_kind wf_tree;

#endif
