// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <net/if.h>
#include <linux/ethtool.h>
#include <linux/if_tun.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/util.h"
#include "daemon/tap/device.h"
#include "live/address.h"

/* Stops the sender when the device's ring is full; newer than our headers. */
#ifndef IFF_BACKPRESSURE
#define IFF_BACKPRESSURE 0x0080
#endif

/* Without backpressure a full ring drops, so it is as long as it can be. */
#define BACKPRESSURE_FRAMES 4096
#define MOST_FRAMES 32767

static int set_speed(uint64_t rate_bps)
{
	struct ethtool_cmd settings = { .cmd = ETHTOOL_GSET };
	struct ifreq request = { .ifr_name = WF_INTERFACE,
				 .ifr_data = (void *)&settings };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int ret = ioctl(fd, SIOCETHTOOL, &request);

	settings.cmd = ETHTOOL_SSET;
	ethtool_cmd_speed_set(&settings, DIV_ROUND_UP(rate_bps, 1000000));
	ret = ret ?: ioctl(fd, SIOCETHTOOL, &request);
	close(fd);
	return ret;
}

/*
 * The device persists, so that another daemon can take it over, and so that it
 * goes with its namespace: the kernel removes those in batches, whereas closing
 * the devices one by one waits for a grace period each.
 */
int tap_device_open(struct host_link *link, uint64_t rate_bps,
		    struct wf_error *err)
{
	int fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	struct ifreq request = { .ifr_name = WF_INTERFACE };
	unsigned int features = 0;
	int ret;

	if (fd < 0)
		return wf_fail(err, EPERM, "cannot open /dev/net/tun: %m");
	ioctl(fd, TUNGETFEATURES, &features);
	features &= IFF_BACKPRESSURE;
	link->queue_frames = features ? BACKPRESSURE_FRAMES : MOST_FRAMES;
	request.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR | features;
	if (ioctl(fd, TUNSETIFF, &request) || ioctl(fd, TUNSETPERSIST, 1) ||
	    ioctl(fd, TUNSETOFFLOAD, TUN_F_CSUM | TUN_F_TSO4 | TUN_F_TSO_ECN) ||
	    set_speed(rate_bps)) {
		wf_error_set(err, "cannot make the TAP device of host %u: %m",
			     link->host);
		ret = errno == EBUSY ? -EBUSY : -EIO;
		close(fd);
		return ret;
	}
	return fd;
}
