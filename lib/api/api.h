/* SPDX-License-Identifier: MIT */
#ifndef WF_API_H
#define WF_API_H

#include <wormfab/wormfab.h>

#include "config/fabric.h"

/*
 * The public face of the library. It shows none of the structures behind it,
 * so that those can change without a new soname.
 */
struct wormfab_fabric {
	struct wf_fabric *built;
};

/* Returns @ret, and hands the caller @cause if that is a failure. */
int wf_api_result(int ret, const struct wf_error *cause,
		  struct wormfab_error *err);

int wf_api_check_message(const struct wf_topo *topo, uint32_t src, uint32_t dst,
			 uint64_t bytes, struct wf_error *err);

#endif
