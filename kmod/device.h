/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _WORMFAB_DEVICE_H
#define _WORMFAB_DEVICE_H

#include <linux/ethtool.h>
#include <linux/hrtimer.h>

#include "fabric.h"

/* A host's network device. */
struct wormfab_link {
	struct wormfab_fabric *fabric;
	struct net_device *dev;
	u32 host;
	u32 lead_ns;			/* these two under the fabric's lock */
	u64 armed_ns;
	struct hrtimer timer;
	struct napi_struct napi;
};

extern const struct ethtool_ops wormfab_ethtool_ops;
extern const char wormfab_stat_names[][ETH_GSTRING_LEN];

void wormfab_link_poll_at(struct wormfab_link *link, u64 time_ns);
void wormfab_link_polled(struct wormfab_link *link, u64 now_ns);

int wormfab_device_init(void);
void wormfab_device_uninit(void);

#endif
