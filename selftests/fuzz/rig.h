/* SPDX-License-Identifier: MIT */
#ifndef FUZZ_RIG_H
#define FUZZ_RIG_H

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "config/fabric.h"

/* Each fuzzer's own. @text has @size bytes and then a NUL, and may be changed. */
void fuzz(char *text, size_t size);

/*
 * An input can name any path, so the code under test reads no files but these
 * two: the input up to its first line of "----", and what follows that line.
 */
#define FIRST_FILE "-" /* which a topology can be without being on disk */
#define SECOND_FILE "second"

/* Returns whether there is a second file. */
bool fill_files(const char *text, size_t size);

/* Whether @ret is a success. A failure must come with one line that says why. */
#define succeeds(ret, err) ((err)->text[0] = '\0', check_result(ret, err))
bool check_result(int ret, const struct wf_error *err);

/* One of a few small fabrics, to be left as it is. */
const struct wf_fabric *some_fabric(unsigned char choice);

/* What commands go on to do with a fabric, if it is small enough to be quick. */
void use_topo(const struct wf_topo *topo);
void use_routing(const struct wf_routing *routing);

FILE *nowhere(void);

#endif
