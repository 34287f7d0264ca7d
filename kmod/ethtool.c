// SPDX-License-Identifier: GPL-2.0

#include <linux/math64.h>
#include <linux/units.h>

#include "device.h"

/* A host's counters. Those on verdicts, which come after, are the fabric's. */
#define WORMFAB_FIRST_STAT	WORMFAB_A_STATS_SENT_FRAMES
#define WORMFAB_NR_STATS	(ARRAY_SIZE(wormfab_stat_names) - WORMFAB_FIRST_STAT)

const char wormfab_stat_names[][ETH_GSTRING_LEN] = {
	[WORMFAB_A_STATS_SENT_FRAMES]		= "sent_frames",
	[WORMFAB_A_STATS_SENT_BYTES]		= "sent_bytes",
	[WORMFAB_A_STATS_DELIVERED_FRAMES]	= "delivered_frames",
	[WORMFAB_A_STATS_DELIVERED_BYTES]	= "delivered_bytes",
	[WORMFAB_A_STATS_UNMODELLED]		= "unmodelled",
	[WORMFAB_A_STATS_LATE_NS]		= "late_ns",
	[WORMFAB_A_STATS_QUEUE_STOPS]		= "queue_stops",
	[WORMFAB_A_STATS_DROP_NO_ROUTE]		= "drop_no_route",
	[WORMFAB_A_STATS_DROP_LOOP]		= "drop_loop",
	[WORMFAB_A_STATS_DROP_NO_HOST]		= "drop_no_host",
	[WORMFAB_A_STATS_DROP_NOT_IPV4]		= "drop_not_ipv4",
	[WORMFAB_A_STATS_DROP_HOST_DOWN]	= "drop_host_down",
	[WORMFAB_A_STATS_DROP_TOO_BIG]		= "drop_too_big",
	[WORMFAB_A_STATS_DROP_NO_MEMORY]	= "drop_no_memory",
	[WORMFAB_A_STATS_DROP_VERDICT]		= "drop_verdict",
};

static void wormfab_get_drvinfo(struct net_device *dev,
				struct ethtool_drvinfo *info)
{
	const struct wormfab_link *link = netdev_priv(dev);

	strscpy(info->driver, KBUILD_MODNAME, sizeof(info->driver));
	strscpy(info->bus_info, link->fabric->name, sizeof(info->bus_info));
}

static int wormfab_get_link_ksettings(struct net_device *dev,
				      struct ethtool_link_ksettings *cmd)
{
	const struct wormfab_link *link = netdev_priv(dev);
	u64 rate_bps = wormfab_host_rate_bps(link->fabric, link->host);
	u64 mbps = DIV_ROUND_CLOSEST_ULL(rate_bps, MEGA);

	cmd->base.speed = mbps && mbps <= INT_MAX ? mbps : SPEED_UNKNOWN;
	cmd->base.duplex = DUPLEX_FULL;
	cmd->base.port = PORT_OTHER;
	cmd->base.autoneg = AUTONEG_DISABLE;
	return 0;
}

static int wormfab_get_sset_count(struct net_device *dev, int sset)
{
	return sset == ETH_SS_STATS ? WORMFAB_NR_STATS : -EOPNOTSUPP;
}

static void wormfab_get_strings(struct net_device *dev, u32 sset, u8 *data)
{
	unsigned int i;

	for (i = 0; i < WORMFAB_NR_STATS; i++)
		ethtool_sprintf(&data, "%s",
				wormfab_stat_names[WORMFAB_FIRST_STAT + i]);
}

static void wormfab_get_ethtool_stats(struct net_device *dev,
				      struct ethtool_stats *stats, u64 *data)
{
	const struct wormfab_link *link = netdev_priv(dev);
	struct wormfab_fabric *fabric = link->fabric;

	spin_lock_bh(&fabric->lock);
	memcpy(data, &fabric->hosts[link->host].stats.count[WORMFAB_FIRST_STAT],
	       WORMFAB_NR_STATS * sizeof(*data));
	spin_unlock_bh(&fabric->lock);
}

const struct ethtool_ops wormfab_ethtool_ops = {
	.get_drvinfo		= wormfab_get_drvinfo,
	.get_link		= ethtool_op_get_link,
	.get_link_ksettings	= wormfab_get_link_ksettings,
	.get_ts_info		= ethtool_op_get_ts_info,
	.get_sset_count		= wormfab_get_sset_count,
	.get_strings		= wormfab_get_strings,
	.get_ethtool_stats	= wormfab_get_ethtool_stats,
};
