// SPDX-License-Identifier: MIT
#include <math.h>

#include "analysis/sample.h"

#define STEPS 4096

/* Welford's update, in which equal values leave exactly no spread. */
void wf_sample_add(struct wf_sample *sample, double value)
{
	double before = value - sample->mean;

	sample->mean += before / ++sample->count;
	sample->squares += before * (value - sample->mean);
}

/*
 * The t that is exceeded, either way, with chance @risk. With
 * t = sqrt(freedom) / tan(x), the density of x on (0, pi/2) is in proportion
 * to sin(x)^(freedom - 1). So the tail is a finite integral from 0, and the
 * degrees of freedom need not be whole.
 */
static double student_t(double freedom, double risk)
{
	double whole = sqrt(M_PI) / 2 *
		       exp(lgamma(freedom / 2) - lgamma((freedom + 1) / 2));
	double step = M_PI_2 / STEPS, left = risk * whole, x = 0;

	for (;;) {
		double density = pow(sin(x + step / 2), freedom - 1);

		if (density * step >= left)
			return sqrt(freedom) / tan(x + left / density);
		left -= density * step;
		x += step;
	}
}

static double variance_of_mean(const struct wf_sample *sample)
{
	return sample->squares / (sample->count - 1) / sample->count;
}

double wf_sample_margin(const struct wf_sample *sample, double risk)
{
	if (sample->count < 2)
		return INFINITY;
	return student_t(sample->count - 1, risk) *
	       sqrt(variance_of_mean(sample));
}

double wf_samples_margin(const struct wf_sample *a, const struct wf_sample *b,
			 double risk)
{
	double of_a, of_b, both;

	if (a->count < 2 || b->count < 2)
		return INFINITY;
	of_a = variance_of_mean(a);
	of_b = variance_of_mean(b);
	both = of_a + of_b;
	if (!both)
		return 0;
	return sqrt(both) * student_t(both * both /
					      (of_a * of_a / (a->count - 1) +
					       of_b * of_b / (b->count - 1)),
				      risk);
}
