/* SPDX-License-Identifier: MIT */
#ifndef FABCTL_SAVE_H
#define FABCTL_SAVE_H

#include <stdbool.h>
#include <stdio.h>

/*
 * Writing a user's file, so that a failure leaves the old one as it was. The
 * text is drafted in memory, and then takes the file's place in one step.
 */
struct draft {
	FILE *out;
	char *text; /* to free(), once the draft is closed */
	size_t len;
};

/* Returns draft->out. */
FILE *draft_open(struct draft *draft);
/* Returns draft->text. */
char *draft_close(struct draft *draft);

/* False, with errno set, if it fails. */
bool save_text(const char *path, const char *text);
/* The same for what is too large to draft. */
bool save_stream(const char *path, size_t about_bytes,
		 void (*write)(FILE *out, const void *ctx), const void *ctx);
/* Closes, saves and frees the draft, or exits. */
void draft_save(struct draft *draft, const char *path);
/*
 * The same for a command's whole product: "-" is standard output. With a
 * @json_format, what goes there is JSON that holds that name and the text.
 */
void draft_deliver(struct draft *draft, const char *path,
		   const char *json_format);

/*
 * For use before long work: whether @bytes could be saved as @path now. False,
 * with errno set, if not. It leaves nothing behind.
 */
bool can_save(const char *path, size_t bytes);

#endif
