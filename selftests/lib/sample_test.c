// SPDX-License-Identifier: MIT
#include <math.h>

#include "analysis/sample.h"
#include "base/random.h"
#include "engine_rig.h"

#define TRIALS 2000
#define MAX_VALUES 12

#define SAMPLE(...)                             \
	wf_sample_of((double[]){ __VA_ARGS__ }, \
		     ARRAY_SIZE(((double[]){ __VA_ARGS__ })))

/* With one degree of freedom and with two, t has a closed form. */
static void margins_are_students(void **state)
{
	static const double risks[] = { 0.2, 0.05, 0.001, 0.05 / 2016 };
	struct wf_sample two = SAMPLE(1, 3), three = SAMPLE(1, 2, 3);
	size_t i;

	for (i = 0; i < ARRAY_SIZE(risks); i++) {
		double sure = 1 - risks[i];

		assert_float_equal(wf_sample_margin(&two, risks[i]) /
					   tan(M_PI_2 * sure),
				   1, 0.002);
		assert_float_equal(wf_sample_margin(&three, risks[i]) *
					   sqrt(3 * (1 - sure * sure) / 2) /
					   sure,
				   1, 0.002);
	}
	/* Four degrees of freedom, for which tables give 2.776. */
	assert_float_equal(wf_samples_margin(&three, &three, 0.05),
			   2.776 * sqrt(2.0 / 3), 0.002);
}

static void equal_values_have_no_spread_and_one_has_any(void **state)
{
	struct wf_sample same = SAMPLE(0.1, 0.1, 0.1), one = SAMPLE(7);

	assert_true(same.mean == 0.1);
	assert_true(wf_samples_margin(&same, &same, 0.05) == 0);
	assert_true(isinf(wf_samples_margin(&same, &one, 0.05)));
}

static void a_stall_does_not_hide_a_difference(void **state)
{
	struct wf_sample fast = SAMPLE(100, 101, 900, 99, 102);
	struct wf_sample slow = SAMPLE(120, 121, 122, 119, 123);

	assert_float_equal(fast.mean, 101, 1e-6);
	assert_true(slow.mean - fast.mean >
		    wf_samples_margin(&fast, &slow, 0.05));
}

static struct wf_sample draw(struct wf_random *rng, size_t count, double spread,
			     double stall_chance)
{
	double values[MAX_VALUES];
	size_t i;

	for (i = 0; i < count; i++) {
		values[i] = sqrt(-2 * log(1 - wf_random_unit(rng))) * spread;
		values[i] *= cos(2 * M_PI * wf_random_unit(rng));
		if (wf_random_unit(rng) < stall_chance)
			values[i] += 50 * wf_random_unit(rng);
	}
	return wf_sample_of(values, count);
}

/* The test is approximate, most of all for very few values of unequal spread. */
static void chance_is_seldom_called_a_difference(void **state)
{
	static const struct {
		size_t count;
		double other_spread, stall_chance, most_share;
	} cases[] = {
		{ 2, 1, 0, 0.06 },   { 3, 1, 0, 0.06 },	   { 5, 1, 0, 0.06 },
		{ 5, 1, 0.1, 0.06 }, { 12, 1, 0.1, 0.06 }, { 5, 4, 0, 0.09 },
	};
	struct wf_random rng = { 1 };
	size_t i, trial;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		unsigned int called = 0;

		for (trial = 0; trial < TRIALS; trial++) {
			struct wf_sample a = draw(&rng, cases[i].count, 1,
						  cases[i].stall_chance);
			struct wf_sample b = draw(&rng, cases[i].count,
						  cases[i].other_spread,
						  cases[i].stall_chance);

			called += fabs(a.mean - b.mean) >
				  wf_samples_margin(&a, &b, 0.05);
		}
		assert_in_range(called, 0.01 * TRIALS,
				cases[i].most_share * TRIALS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(margins_are_students),
		cmocka_unit_test(equal_values_have_no_spread_and_one_has_any),
		cmocka_unit_test(a_stall_does_not_hide_a_difference),
		cmocka_unit_test(chance_is_seldom_called_a_difference),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
