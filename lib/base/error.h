/* SPDX-License-Identifier: MIT */
#ifndef WF_ERROR_H
#define WF_ERROR_H

#include <errno.h>

/*
 * The library never prints. A function that can fail returns a negative errno
 * and leaves one line here that names the value and what would be valid.
 * -EINVAL means that the user's input was wrong.
 */
struct wf_error {
	char text[1024];
};

void wf_error_set(struct wf_error *err, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

/* Adds to the end of the text, as when listing what would be valid. */
void wf_error_append(struct wf_error *err, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

/* Puts "CONTEXT: " before the text, as when naming a file and line. */
void wf_error_prefix(struct wf_error *err, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

/* Macros, so that compilers and analysers see that the result is not zero. */
#define wf_fail(err, code, ...) (wf_error_set(err, __VA_ARGS__), -(code))
#define wf_no_memory(err) wf_fail(err, ENOMEM, "out of memory")

#endif
