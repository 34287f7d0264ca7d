// SPDX-License-Identifier: MIT
/*
 * one-way NETNS ADDRESS COUNT: sends datagrams, one at a time, to an address in
 * that namespace. Prints for each the nanoseconds from the sender's qdisc to the
 * receiver's stack, by the kernel's own timestamps.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/net_tstamp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PORT 7000

static int stamped_socket(int flags)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	flags |= SOF_TIMESTAMPING_SOFTWARE;
	if (fd < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPING, &flags, sizeof(flags)))
		err(1, "socket");
	return fd;
}

static long long read_stamp_ns(int fd, int flags)
{
	struct cmsghdr control[16], *cmsg;
	struct msghdr msg = { .msg_control = control,
			      .msg_controllen = sizeof(control) };
	const struct timespec *stamp;

	if (recvmsg(fd, &msg, flags) < 0)
		err(1, "recvmsg");
	for (cmsg = CMSG_FIRSTHDR(&msg); cmsg; cmsg = CMSG_NXTHDR(&msg, cmsg)) {
		if (cmsg->cmsg_level != SOL_SOCKET ||
		    cmsg->cmsg_type != SO_TIMESTAMPING)
			continue;
		stamp = (const void *)CMSG_DATA(cmsg);
		return stamp->tv_sec * 1000000000LL + stamp->tv_nsec;
	}
	errx(1, "no timestamp");
}

int main(int argc, char **argv)
{
	struct sockaddr_in to = { .sin_family = AF_INET,
				  .sin_port = htons(PORT) };
	const char payload[8] = "";
	long long arrived_ns;
	int sender, receiver;
	long count;

	if (argc != 4 || !inet_aton(argv[2], &to.sin_addr))
		errx(2, "usage: one-way NETNS ADDRESS COUNT");

	sender = stamped_socket(SOF_TIMESTAMPING_TX_SCHED |
				SOF_TIMESTAMPING_OPT_TSONLY);
	if (setns(open(argv[1], O_RDONLY), CLONE_NEWNET))
		err(1, "%s", argv[1]);
	receiver = stamped_socket(SOF_TIMESTAMPING_RX_SOFTWARE);
	if (bind(receiver, (struct sockaddr *)&to, sizeof(to)) ||
	    connect(sender, (struct sockaddr *)&to, sizeof(to)))
		err(1, "%s", argv[2]);
	/* The kernel turns its stamps on from a work queue. */
	usleep(10000);

	for (count = strtol(argv[3], NULL, 10); count > 0; count--) {
		if (send(sender, payload, sizeof(payload), 0) < 0)
			err(1, "send");
		arrived_ns = read_stamp_ns(receiver, 0);
		printf("%lld\n",
		       arrived_ns - read_stamp_ns(sender, MSG_ERRQUEUE));
	}
	return 0;
}
