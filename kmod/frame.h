/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _WORMFAB_FRAME_H
#define _WORMFAB_FRAME_H

#include "fabric.h"

/* These three take the fabric's lock. */
void wormfab_frame_send(struct wormfab_link *link, struct sk_buff *skb);
int wormfab_frame_release(struct wormfab_link *link, int budget,
			  struct sk_buff_head *arrived);
void wormfab_frame_set_link(struct wormfab_fabric *fabric, u32 host,
			    struct wormfab_link *link);

/* These need it held. */
void wormfab_frame_post(struct wormfab_fabric *fabric);
void wormfab_frame_judge(struct wormfab_fabric *fabric,
			 const struct wormfab_verdict *verdict);
void wormfab_frame_fall_back(struct wormfab_fabric *fabric);
void wormfab_frame_purge_undecided(struct wormfab_fabric *fabric);

#endif
