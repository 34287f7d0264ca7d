/* SPDX-License-Identifier: MIT */
/* Files that the user asks for. All of these exit on an error. */
#ifndef FABCTL_OUTFILE_H
#define FABCTL_OUTFILE_H

#include <stdio.h>

/* Before long work: refuses a folder, a path that is barred and a full disk. */
void outfile_check(const char *option, const char *path);
/* The same for wherever standard output leads. */
void outfile_check_stdout(void);

struct outfile {
	FILE *stream;
	char *text;
	size_t size;
};

/*
 * What is written to the stream replaces @path at the end, whole or not at all.
 * A link is followed, and an earlier file's permissions are kept.
 */
FILE *outfile_begin(struct outfile *file);
void outfile_end(struct outfile *file, const char *path);

#endif
