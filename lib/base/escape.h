/* SPDX-License-Identifier: MIT */
#ifndef WF_ESCAPE_H
#define WF_ESCAPE_H

#include <stdio.h>

/*
 * Each writes any bytes at all so that a reader of its format takes them for
 * text and nothing else. What is not UTF-8 becomes U+FFFD.
 */

/* For JSON, whose library does the quoting but takes only UTF-8. */
void wf_write_utf8(const char *text, FILE *out);
/* For HTML and SVG: an element's content, or an attribute's quoted value. */
void wf_write_xml(const char *text, FILE *out);
/* A cell with its quotes. An apostrophe goes before what could be a formula. */
void wf_write_csv(const char *text, FILE *out);
/* An ID with its quotes. */
void wf_write_dot(const char *text, FILE *out);

#endif
