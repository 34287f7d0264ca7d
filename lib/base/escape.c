// SPDX-License-Identifier: MIT
#include <stdint.h>
#include <string.h>

#include "base/escape.h"

#define REPLACEMENT "\xef\xbf\xbd"

/* Of the character beyond ASCII at @c; 0 if it is none that XML allows. */
static size_t character_length(const unsigned char *c)
{
	static const uint32_t least[] = { [2] = 0x80, 0x800, 0x10000 };
	size_t len = 2 + (*c >= 0xe0) + (*c >= 0xf0), i;
	uint32_t code = *c & (0xff >> len);

	for (i = 1; i < len; i++) {
		if ((c[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (c[i] & 0x3f);
	}
	if (*c < 0xc0 || code < least[len] || code > 0x10ffff ||
	    (code >= 0xd800 && code < 0xe000) || (code | 1) == 0xffff)
		return 0;
	return len;
}

static void write_text(const char *text, int (*write_ascii)(int c, FILE *out),
		       FILE *out)
{
	const unsigned char *c = (const unsigned char *)text;

	while (*c) {
		size_t len = *c < 0x80 ? 1 : character_length(c);

		if (len == 1)
			write_ascii(*c, out);
		else if (len)
			fwrite(c, len, 1, out);
		else
			fputs(REPLACEMENT, out);
		c += len ?: 1;
	}
}

void wf_write_utf8(const char *text, FILE *out)
{
	write_text(text, fputc, out);
}

/* XML has no way at all to write most control characters. */
static int write_xml_ascii(int c, FILE *out)
{
	if (strchr("<>&'\"", c))
		return fprintf(out, "&#%d;", c);
	return fputc(c < ' ' ? ' ' : c, out);
}

void wf_write_xml(const char *text, FILE *out)
{
	write_text(text, write_xml_ascii, out);
}

static int write_csv_ascii(int c, FILE *out)
{
	return c == '"' ? fputs("\"\"", out) : fputc(c, out);
}

void wf_write_csv(const char *text, FILE *out)
{
	/* A spreadsheet may trim the cell before it looks for a formula. */
	char first = text[strspn(text, " \t\r\n")];

	fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
	write_text(text, write_csv_ascii, out);
	fputc('"', out);
}

/* A lone backslash could take the closing quote, or start a label's \N. */
static int write_dot_ascii(int c, FILE *out)
{
	if (c == '"' || c == '\\')
		fputc('\\', out);
	return fputc(c < ' ' ? ' ' : c, out);
}

void wf_write_dot(const char *text, FILE *out)
{
	fputc('"', out);
	write_text(text, write_dot_ascii, out);
	fputc('"', out);
}
