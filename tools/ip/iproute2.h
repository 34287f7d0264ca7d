/* SPDX-License-Identifier: MIT */
#ifndef WF_IPROUTE2_H
#define WF_IPROUTE2_H

#include <linux/rtnetlink.h>
#include <stdio.h>

/*
 * What ip(8) expects of a plugin, and the functions that it exports to one.
 * iproute2 installs no headers, so its ABI is spelled out here.
 */
struct link_util {
	struct link_util *next;
	const char *kind;
	int max_attribute;
	int (*parse)(struct link_util *self, int argc, char **argv,
		     struct nlmsghdr *request);
	void (*print)(struct link_util *self, FILE *out,
		      struct rtattr **attributes);
	void *print_statistics;
	void (*help)(struct link_util *self, int argc, char **argv, FILE *out);
	/* More optional hooks, whose number depends on the version. */
	void *absent[8];
};

#define IP_REQUEST_BYTES 1024
#define IP_TEXT_OR_JSON 4
#define IP_NO_COLOUR 6

int addattr32(struct nlmsghdr *request, int room, int type, __u32 value);
int addattrstrz(struct nlmsghdr *request, int room, int type, const char *text);
int get_u32(__u32 *value, const char *text, int base);

int print_color_string(int output, int colour, const char *key,
		       const char *format, const char *value);
int print_color_uint(int output, int colour, const char *key,
		     const char *format, unsigned int value);

_Noreturn void duparg(const char *key, const char *value);
_Noreturn void incomplete_command(void);
_Noreturn void invarg(const char *reason, const char *value);

#endif
