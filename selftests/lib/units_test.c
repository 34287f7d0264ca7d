// SPDX-License-Identifier: MIT
#include <string.h>

#include "base/units.h"
#include "engine_rig.h"

typedef int parser(const char *text, uint64_t *value, struct wf_error *err);

static void spellings_are_understood(void **state)
{
	static const struct {
		parser *parse;
		const char *text;
		uint64_t value;
	} cases[] = {
		{ wf_parse_rate, "100Gbit", 100000000000 },
		{ wf_parse_rate, "12.5GB/s", 100000000000 },
		{ wf_parse_rate, "100 gbit/s", 100000000000 },
		{ wf_parse_rate, "100Gb/s", 100000000000 },
		{ wf_parse_rate, "1KiB/s", 8192 },
		{ wf_parse_bytes, "8", 8 },
		{ wf_parse_bytes, "1.5kib", 1536 },
		{ wf_parse_bytes, "2MB", 2000000 },
		{ wf_parse_time, "0", 0 },
		{ wf_parse_time, "20.48ns", 20480 },
		{ wf_parse_time, "1e-3 s", 1000000000 },
		{ wf_parse_time, "2\u00b5s", 2000000 },
	};
	struct wf_error err;
	uint64_t value;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(cases[i].parse(cases[i].text, &value, &err),
				 0);
		assert_int_equal(value, cases[i].value);
	}
}

static void doubtful_spellings_are_refused_by_name(void **state)
{
	static const struct {
		parser *parse;
		const char *text;
	} cases[] = {
		{ wf_parse_rate, "100" },     { wf_parse_rate, "100gbps" },
		{ wf_parse_rate, "100gb/s" }, { wf_parse_rate, "100G" },
		{ wf_parse_rate, "infGbit" }, { wf_parse_bytes, "4K" },
		{ wf_parse_bytes, "1Mb" },    { wf_parse_bytes, "0.5B" },
		{ wf_parse_bytes, "-1" },     { wf_parse_bytes, "0x10" },
		{ wf_parse_bytes, "1e30" },   { wf_parse_bytes, "" },
		{ wf_parse_time, "5" },	      { wf_parse_time, "1,5us" },
	};
	struct wf_error err;
	uint64_t value;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(cases[i].parse(cases[i].text, &value, &err),
				 -EINVAL);
		assert_non_null(strstr(err.text, cases[i].text));
	}
}

static void exact_spellings_are_read_back(void **state)
{
	static const struct {
		parser *parse;
		struct wf_text (*spell)(uint64_t value);
	} kinds[] = {
		{ wf_parse_bytes, wf_spell_bytes },
		{ wf_parse_rate, wf_spell_rate },
		{ wf_parse_time, wf_spell_time },
		{ wf_parse_power, wf_spell_power },
	};
	struct wf_random rng = { 1 };
	struct wf_error err;
	int round;

	for (round = 0; round < 20000; round++) {
		uint64_t value = wf_random_below(&rng, 4096), back;
		struct wf_text text;
		int steps;

		for (steps = wf_random_below(&rng, 6); steps; steps--)
			value *= wf_random_below(&rng, 2) ? 1000 : 1024;
		text = kinds[round % ARRAY_SIZE(kinds)].spell(value);
		assert_int_equal(kinds[round % ARRAY_SIZE(kinds)].parse(
					 text.s, &back, &err),
				 0);
		assert_int_equal(back, value);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spellings_are_understood),
		cmocka_unit_test(doubtful_spellings_are_refused_by_name),
		cmocka_unit_test(exact_spellings_are_read_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
