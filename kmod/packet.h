/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _WORMFAB_PACKET_H
#define _WORMFAB_PACKET_H

#include "fabric.h"

void wormfab_host_mac(u32 host, u8 *addr);
unsigned int wormfab_packet_prepare(const struct wormfab_fabric *fabric,
				    struct sk_buff *skb,
				    struct wormfab_desc *desc);

#endif
