// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "base/util.h"

enum {
	/* Letter case tells bits from bytes. */
	EXACT_CASE = BIT(0),
	/* Used for output; these come first, in rising order. */
	PRINTED = BIT(1),
};

struct unit {
	const char *name;
	uint64_t factor;
	unsigned int flags;
};

#define KILO 1000ULL
#define MEGA (KILO * KILO)
#define GIGA (KILO * MEGA)
#define TERA (KILO * GIGA)

static const struct unit byte_units[] = {
	{ "B", 1, PRINTED },
	{ "KiB", 1ULL << 10, PRINTED },
	{ "MiB", 1ULL << 20, PRINTED },
	{ "GiB", 1ULL << 30, PRINTED },
	{ "TiB", 1ULL << 40, PRINTED },
	{ "", 1, 0 },
	{ "bytes", 1, 0 },
	{ "kB", KILO, EXACT_CASE },
	{ "KB", KILO, EXACT_CASE },
	{ "MB", MEGA, EXACT_CASE },
	{ "GB", GIGA, EXACT_CASE },
	{ NULL, 0, 0 },
};

static const struct unit rate_units[] = {
	{ "bit", 1, PRINTED },
	{ "kbit", KILO, PRINTED },
	{ "Mbit", MEGA, PRINTED },
	{ "Gbit", GIGA, PRINTED },
	{ "Tbit", TERA, PRINTED },
	{ "bit/s", 1, 0 },
	{ "kbit/s", KILO, 0 },
	{ "Mbit/s", MEGA, 0 },
	{ "Gbit/s", GIGA, 0 },
	{ "Tbit/s", TERA, 0 },
	{ "Mb/s", MEGA, EXACT_CASE },
	{ "Gb/s", GIGA, EXACT_CASE },
	{ "Tb/s", TERA, EXACT_CASE },
	{ "B/s", 8, EXACT_CASE },
	{ "kB/s", 8 * KILO, EXACT_CASE },
	{ "MB/s", 8 * MEGA, EXACT_CASE },
	{ "GB/s", 8 * GIGA, EXACT_CASE },
	{ "TB/s", 8 * TERA, EXACT_CASE },
	{ "KiB/s", 8ULL << 10, EXACT_CASE },
	{ "MiB/s", 8ULL << 20, EXACT_CASE },
	{ "GiB/s", 8ULL << 30, EXACT_CASE },
	{ NULL, 0, 0 },
};

static const struct unit time_units[] = {
	{ "ps", 1, PRINTED },
	{ "ns", WF_PS_PER_NS, PRINTED },
	{ "us", WF_PS_PER_US, PRINTED },
	{ "ms", WF_PS_PER_MS, PRINTED },
	{ "s", WF_PS_PER_S, PRINTED },
	{ "\u00b5s", WF_PS_PER_US, 0 },
	{ "\u03bcs", WF_PS_PER_US, 0 },
	{ NULL, 0, 0 },
};

static const struct unit power_units[] = {
	{ "uW", 1, PRINTED },
	{ "mW", KILO, PRINTED | EXACT_CASE },
	{ "W", MEGA, PRINTED },
	{ NULL, 0, 0 },
};

/* Returns what follows the number, or NULL without a plain decimal one. */
static const char *parse_number(const char *text, long double *value)
{
	char *end;

	text += strspn(text, " \t");
	if (!isdigit((unsigned char)text[text[0] == '.']) ||
	    !strncasecmp(text, "0x", 2))
		return NULL;
	*value = strtold(text, &end);
	return end + strspn(end, " \t");
}

static bool parse_quantity(const char *text, const struct unit *unit,
			   long double *value)
{
	const char *name = parse_number(text, value);

	if (!name)
		return false;
	/* Nothing is the same in every unit. */
	if (*value == 0 && !*name)
		return true;
	for (; unit->name; unit++) {
		if (strcasecmp(name, unit->name) != 0 ||
		    ((unit->flags & EXACT_CASE) &&
		     strcmp(name, unit->name) != 0))
			continue;
		*value *= unit->factor;
		return true;
	}
	return false;
}

static int store(const char *text, long double value, uint64_t *out,
		 struct wf_error *err)
{
	if (value >= 0x1p63L)
		return wf_fail(err, EINVAL, "'%s' is too large", text);
	*out = llroundl(value);
	return 0;
}

int wf_parse_count(const char *text, uint64_t least, uint64_t most,
		   uint64_t *count, struct wf_error *err)
{
	long double value;
	const char *rest = parse_number(text, &value);

	if (!rest || *rest || value != floorl(value) || value < least ||
	    value > most)
		return wf_fail(err, EINVAL,
			       "'%s' is not a whole number from %" PRIu64
			       " to %" PRIu64,
			       text, least, most);
	*count = value;
	return 0;
}

int wf_parse_real(const char *text, double least, double most, double *value,
		  struct wf_error *err)
{
	long double number;
	const char *rest = parse_number(text, &number);

	if (!rest || *rest || (double)number < least || (double)number > most)
		return wf_fail(err, EINVAL,
			       "'%s' is not a number from %.10g to %.10g", text,
			       least, most);
	*value = (double)number;
	return 0;
}

int wf_parse_bytes(const char *text, uint64_t *bytes, struct wf_error *err)
{
	long double value;

	if (!parse_quantity(text, byte_units, &value) ||
	    fabsl(value - roundl(value)) > 1e-6)
		return wf_fail(
			err, EINVAL,
			"'%s' is not a size; write whole bytes, such as 256B, 4KiB or 1MiB",
			text);
	return store(text, value, bytes, err);
}

int wf_parse_rate(const char *text, uint64_t *rate_bps, struct wf_error *err)
{
	long double value;

	if (parse_quantity(text, rate_units, &value))
		return store(text, value, rate_bps, err);
	if (!parse_number(text, &value))
		value = 100;
	return wf_fail(
		err, EINVAL,
		"'%s' is not a clear rate; write %LgGbit for bits or %LgGB/s for bytes (also Mbit, MB/s, GiB/s)",
		text, value, value);
}

int wf_parse_time(const char *text, uint64_t *time_ps, struct wf_error *err)
{
	long double value;

	if (!parse_quantity(text, time_units, &value))
		return wf_fail(
			err, EINVAL,
			"'%s' is not a time; write a number with ps, ns, us, ms or s, such as 100ns",
			text);
	return store(text, value, time_ps, err);
}

int wf_parse_power(const char *text, uint64_t *power_uw, struct wf_error *err)
{
	long double value;

	if (!parse_quantity(text, power_units, &value))
		return wf_fail(
			err, EINVAL,
			"'%s' is not a power; write a number with uW, mW or W",
			text);
	return store(text, value, power_uw, err);
}

static struct wf_text show(double value, const struct unit *unit,
			   const char *suffix)
{
	struct wf_text text;

	while ((unit[1].flags & PRINTED) &&
	       fabs(value) >= (double)unit[1].factor)
		unit++;
	value /= (double)unit->factor;
	snprintf(text.s, sizeof(text.s),
		 fabs(value) < 1000 ? "%.4g %s%s" : "%.0f %s%s", value,
		 unit->name, suffix);
	return text;
}

struct wf_text wf_show_bytes(double bytes)
{
	return show(bytes, byte_units, "");
}

struct wf_text wf_show_rate(double rate_bps)
{
	return show(rate_bps, rate_units, "/s");
}

struct wf_text wf_show_time(double time_ps)
{
	return show(time_ps, time_ps == 0 ? time_units + 1 : time_units, "");
}

static struct wf_text spell(uint64_t value, const struct unit *unit)
{
	struct wf_text text;

	while (value && (unit[1].flags & PRINTED) && !(value % unit[1].factor))
		unit++;
	snprintf(text.s, sizeof(text.s), "%" PRIu64 "%s", value / unit->factor,
		 unit->name);
	return text;
}

struct wf_text wf_spell_bytes(uint64_t bytes)
{
	return spell(bytes, byte_units);
}

struct wf_text wf_spell_rate(uint64_t rate_bps)
{
	return spell(rate_bps, rate_units);
}

struct wf_text wf_spell_time(uint64_t time_ps)
{
	return spell(time_ps, time_units);
}

struct wf_text wf_spell_power(uint64_t power_uw)
{
	return spell(power_uw, power_units);
}
