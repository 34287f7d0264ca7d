// SPDX-License-Identifier: MIT
/* Teaches ip(8) the links of kind "wormfab". */
#include <linux/wormfab.h>
#include <stdbool.h>
#include <string.h>

#include "tools/ip/iproute2.h"

static void help(struct link_util *self, int argc, char **argv, FILE *out)
{
	fputs("Usage: ... wormfab fabric NAME host NUMBER\n", out);
}

/* The module knows its fabrics and their hosts, so it judges the values. */
static int parse(struct link_util *self, int argc, char **argv,
		 struct nlmsghdr *request)
{
	bool seen[IFLA_WORMFAB_MAX + 1] = {};
	__u32 host;
	int ret = 0;

	for (; argc > 0 && !ret; argc -= 2, argv += 2) {
		int type = !strcmp(argv[0], "host") ? IFLA_WORMFAB_HOST :
						      IFLA_WORMFAB_FABRIC;

		if (type != IFLA_WORMFAB_HOST &&
		    strcmp(argv[0], "fabric") != 0) {
			if (strcmp(argv[0], "help") != 0)
				fprintf(stderr,
					"wormfab: unknown option \"%s\"\n",
					argv[0]);
			help(self, argc, argv, stderr);
			return -1;
		}
		if (argc < 2)
			incomplete_command();
		if (seen[type])
			duparg(argv[0], argv[1]);
		seen[type] = true;

		if (type == IFLA_WORMFAB_FABRIC)
			ret = addattrstrz(request, IP_REQUEST_BYTES, type,
					  argv[1]);
		else if (get_u32(&host, argv[1] + (argv[1][0] == 'h'), 10))
			invarg("a host is a number, as in 3 or h3", argv[1]);
		else
			ret = addattr32(request, IP_REQUEST_BYTES, type, host);
	}
	return ret;
}

static void print(struct link_util *self, FILE *out, struct rtattr **attributes)
{
	struct rtattr *fabric, *host;

	if (!attributes)
		return;
	fabric = attributes[IFLA_WORMFAB_FABRIC];
	host = attributes[IFLA_WORMFAB_HOST];
	if (fabric)
		print_color_string(IP_TEXT_OR_JSON, IP_NO_COLOUR, "fabric",
				   "fabric %s ", RTA_DATA(fabric));
	if (host && RTA_PAYLOAD(host) == sizeof(__u32))
		print_color_uint(IP_TEXT_OR_JSON, IP_NO_COLOUR, "host",
				 "host %u ", *(__u32 *)RTA_DATA(host));
}

struct link_util wormfab_link_util = {
	.kind = "wormfab",
	.max_attribute = IFLA_WORMFAB_MAX,
	.parse = parse,
	.print = print,
	.help = help,
};
