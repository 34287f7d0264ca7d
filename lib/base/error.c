// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

/* Users' text is quoted in errors, and must not end the line or restyle it. */
static void write_at(struct wf_error *err, size_t offset, const char *fmt,
		     va_list args)
{
	char *c = err->text + offset;

	vsnprintf(c, sizeof(err->text) - offset, fmt, args);
	for (; *c; c++)
		if ((unsigned char)*c < ' ')
			*c = '?';
}

void wf_error_set(struct wf_error *err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	write_at(err, 0, fmt, args);
	va_end(args);
}

void wf_error_append(struct wf_error *err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	write_at(err, strlen(err->text), fmt, args);
	va_end(args);
}

void wf_error_prefix(struct wf_error *err, const char *fmt, ...)
{
	struct wf_error cause = *err;
	va_list args;

	va_start(args, fmt);
	write_at(err, 0, fmt, args);
	va_end(args);
	wf_error_append(err, ": %s", cause.text);
}
