// SPDX-License-Identifier: MIT
/*
 * Datagrams that must all come back, in order and unchanged. Unlike TCP, they
 * hide no loss.
 *
 *	echoes		returns each one; creates the file "listening" when ready
 *	echoes ADDRESS	sends until there is a file "stop", and prints the bytes
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/random.h"

#define PORT 7001
#define MAX_BYTES 9000
/* In flight. So few fit any socket's buffer, which therefore drops none. */
#define WINDOW 6
#define SILENCE_MS 30000

static size_t make_datagram(unsigned char *data, struct wf_random *rng)
{
	size_t len = 1 + wf_random_below(rng, MAX_BYTES), i;

	for (i = 0; i < len; i++)
		data[i] = wf_random_below(rng, 256);
	return len;
}

static void serve(int fd, struct sockaddr_in *in)
{
	unsigned char data[MAX_BYTES];
	socklen_t size = sizeof(*in);
	ssize_t len;

	if (bind(fd, (struct sockaddr *)in, size) ||
	    close(creat("listening", 0644)))
		err(EXIT_FAILURE, "cannot listen");
	/* An empty one is the end. */
	while ((len = recvfrom(fd, data, sizeof(data), 0, (struct sockaddr *)in,
			       &size)) > 0)
		if (sendto(fd, data, len, 0, (struct sockaddr *)in, size) < 0)
			err(EXIT_FAILURE, "cannot answer");
}

static void exchange(int fd)
{
	unsigned char data[MAX_BYTES], echo[MAX_BYTES + 1];
	struct wf_random sent = { 1 }, expected = sent;
	struct pollfd wait = { fd, POLLIN, 0 };
	unsigned long long bytes = 0;
	int in_flight = 0;

	do {
		size_t len;

		for (; in_flight < WINDOW && (!bytes || access("stop", F_OK));
		     in_flight++)
			if (write(fd, data, make_datagram(data, &sent)) < 0)
				err(EXIT_FAILURE, "cannot send");
		len = make_datagram(data, &expected);
		if (poll(&wait, 1, SILENCE_MS) != 1 ||
		    read(fd, echo, sizeof(echo)) != (ssize_t)len ||
		    memcmp(data, echo, len) != 0)
			errx(EXIT_FAILURE, "lost or changed after %llu bytes",
			     bytes);
		bytes += len;
	} while (--in_flight);
	if (write(fd, "", 0) < 0)
		err(EXIT_FAILURE, "cannot send");
	printf("%llu\n", bytes);
}

int main(int argc, char **argv)
{
	struct sockaddr_in in = { .sin_family = AF_INET,
				  .sin_port = htons(PORT) };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	if (argc == 1) {
		serve(fd, &in);
		return 0;
	}
	in.sin_addr.s_addr = inet_addr(argv[1]);
	if (connect(fd, (struct sockaddr *)&in, sizeof(in)))
		err(EXIT_FAILURE, "%s", argv[1]);
	exchange(fd);
	return 0;
}
