// SPDX-License-Identifier: MIT
/*
 * Each benchmark but OSU's prints a rate beside the time. So a row tells its own
 * format, by which of its numbers agree, even where the heading was cut off.
 */
#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/pingpong.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"

#define MAX_NUMBERS 8
#define MAX_BYTES (1ULL << 32)
#define MAX_TIME_US 1e8

#define EXPECTED "give the output of osu_latency, IMB-MPI1 PingPong or NetPIPE"

static const struct format {
	unsigned int nr_numbers;
	unsigned int time, rate; /* columns; the size is in the first */
	double time_us; /* in one unit of the time */
	double rate_per_us; /* bytes a microsecond in one unit of the rate */
} formats[] = {
	{ 4, 2, 3, 1, 1 }, /* IMB; before 2018 its MB were 5% larger */
	{ 3, 2, 1, 1e6, 0.131 }, /* NetPIPE 3, np.out */
	{ 4, 3, 2, 1, 0.131 }, /* NetPIPE 3, standard output */
	{ 5, 4, 1, 1, 125 }, /* NetPIPE 5, np.out */
};

struct reader {
	struct wf_pingpong *pingpong;
	const char *other; /* the heading of a table that is not a ping-pong's */
	bool skipping;
	bool osu; /* its first column after the size is the time, of however many */
};

struct row {
	double numbers[MAX_NUMBERS];
	unsigned int count;
};

/* A comma separates only where nothing else does; otherwise it is a point. */
static bool parse_row(char *line, struct row *row)
{
	static const char *const netpipe_words[] = { "bytes", "times", "-->",
						     "Mbps",  "in",    "usec" };
	bool by_comma = strstr(line, ", ") || strstr(line, "\",") ||
			!strpbrk(line, " \t;|");
	char *word, *end;
	size_t i;

	for (row->count = 0;
	     (word = strsep(&line, by_comma ? " \t\"," : " \t\";|"));) {
		for (i = 0; i < ARRAY_SIZE(netpipe_words); i++)
			if (!strcasecmp(word, netpipe_words[i]))
				*word = '\0';
		if (!*word || (!row->count && word[strlen(word) - 1] == ':'))
			continue;
		if (row->count == MAX_NUMBERS ||
		    (!row->count && strchr(word, ',')))
			return false;
		if ((end = strchr(word, ',')))
			*end = '.';
		row->numbers[row->count++] = strtod(word, &end);
		if (*end)
			return false;
	}
	return row->count > 1;
}

/* Allows for a rate that is printed with two decimals, and a time likewise. */
static bool agrees(const struct format *format, const struct row *row)
{
	double time_us = row->numbers[format->time] * format->time_us;
	double rate = row->numbers[0] / time_us / format->rate_per_us;

	return time_us > 0 &&
	       fabs(rate - row->numbers[format->rate]) <= 0.1 * rate + 0.01;
}

static double time_us_of(const struct reader *r, const struct row *row)
{
	const struct format *format;

	if (r->osu || row->count == 2)
		return row->numbers[1];
	for (format = formats; format < formats + ARRAY_SIZE(formats); format++)
		if (format->nr_numbers == row->count && agrees(format, row))
			return row->numbers[format->time] * format->time_us;
	return NAN;
}

static int take_row(struct reader *r, const struct row *row,
		    struct wf_error *err)
{
	struct wf_pingpong *pingpong = r->pingpong;
	double bytes = row->numbers[0], time_us = time_us_of(r, row);

	if (isnan(time_us))
		return wf_fail(
			err, EINVAL,
			"these %u numbers are no row of a ping-pong; " EXPECTED,
			row->count);
	if (!(bytes >= 0 && bytes <= MAX_BYTES) || bytes != floor(bytes))
		return wf_fail(
			err, EINVAL,
			"size %g is not a whole number of bytes up to 4 GiB",
			bytes);
	if (!(time_us >= 0.001 && time_us <= MAX_TIME_US))
		return wf_fail(err, EINVAL,
			       "time %g us is not from 1 ns to 100 s", time_us);
	if (pingpong->count == WF_MAX_SAMPLES)
		return wf_fail(err, EINVAL, "more than the limit of %u rows",
			       WF_MAX_SAMPLES);
	pingpong->samples[pingpong->count++] =
		(struct wf_point){ bytes, llround(time_us * WF_PS_PER_US) };
	return 0;
}

/* Job logs hold many benchmarks, each under a heading. */
static void take_heading(struct reader *r, const char *line)
{
	const char *imb = strcasestr(line, "Benchmarking ");

	if (imb) {
		r->osu = false;
		r->skipping = strncasecmp(imb, "Benchmarking PingPong",
					  strlen("Benchmarking PingPong")) != 0;
	} else if (strcasestr(line, "OSU MPI")) {
		r->osu = true;
		r->skipping =
			!strcasestr(line, " Latency Test") ||
			strcasestr(line, " Latency Test") !=
				strchr(strcasestr(line, "OSU MPI") + 4, ' ');
	} else if (strcasestr(line, "Size") && strcasestr(line, "MB/s")) {
		r->skipping = true;
	} else {
		return;
	}
	if (r->skipping && !r->other)
		r->other = line + strspn(line, "# \t\"");
}

/* Text between tables is passed over, but a row that is damaged is not. */
static bool looks_like_row(const char *line)
{
	size_t letters = 0, digits = 0;

	if (!isdigit((unsigned char)line[strspn(line, "\"")]) ||
	    strchr(line, ':'))
		return false;
	for (; *line; line++) {
		letters += !!isalpha((unsigned char)*line);
		digits += !!isdigit((unsigned char)*line);
	}
	return digits > 2 * letters;
}

static int take_line(struct reader *r, char *line, struct wf_error *err)
{
	char copy[256];
	struct row row;

	snprintf(copy, sizeof(copy), "%s", line);
	if (parse_row(copy, &row))
		return r->skipping ? 0 : take_row(r, &row, err);
	if (!r->skipping && r->pingpong->count && looks_like_row(line))
		return wf_fail(
			err, EINVAL,
			"'%.60s' is not a size and a time; write plain numbers, as in '1024 1.60'",
			line);
	take_heading(r, line);
	return 0;
}

static int by_size_and_time(const void *first, const void *second)
{
	const struct wf_point *a = first, *b = second;

	if (a->bytes != b->bytes)
		return a->bytes < b->bytes ? -1 : 1;
	return (a->time_ps > b->time_ps) - (a->time_ps < b->time_ps);
}

static void keep_medians(struct wf_pingpong *pingpong)
{
	struct wf_point *samples = pingpong->samples;
	size_t first, end, kept = 0;

	qsort(samples, pingpong->count, sizeof(*samples), by_size_and_time);
	for (first = 0; first < pingpong->count; first = end) {
		end = first + 1;
		while (end < pingpong->count &&
		       samples[end].bytes == samples[first].bytes)
			end++;
		samples[kept++] = samples[(first + end - 1) / 2];
	}
	pingpong->count = kept;
}

int wf_pingpong_parse(struct wf_pingpong *pingpong, char *text,
		      const char *origin, struct wf_error *err)
{
	struct reader r = { .pingpong = pingpong };
	unsigned int number;

	pingpong->count = 0;
	for (number = 1; text; number++) {
		if (take_line(&r, wf_trim(strsep(&text, "\n")), err)) {
			wf_error_prefix(err, "%s:%u", origin, number);
			return -EINVAL;
		}
	}
	if (!pingpong->count && r.other)
		return wf_fail(err, EINVAL,
			       "%s: '%.60s' is not a ping-pong; " EXPECTED,
			       origin, r.other);
	if (!pingpong->count)
		return wf_fail(err, EINVAL,
			       "%s: no line has a size and a time; " EXPECTED,
			       origin);
	keep_medians(pingpong);
	return 0;
}

int wf_pingpong_load(struct wf_pingpong *pingpong, const char *path,
		     struct wf_error *err)
{
	char *text;
	int ret;

	ret = wf_text_read(path, &text, err) ?:
		      wf_pingpong_parse(pingpong, text, path, err);
	free(text);
	return ret;
}
