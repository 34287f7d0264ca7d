// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>

#include "analysis/sample.h"

#define STEPS 4096

static int by_value(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

/* As a distance from the least, so that equal values leave exactly no spread. */
static double clamped(const struct wf_sample *sample, double value)
{
	return fmin(fmax(value, sample->least), sample->most) - sample->least;
}

/* For the variance, each value that was set aside counts as the nearest kept. */
struct wf_sample wf_sample_of(double *values, size_t count)
{
	size_t cut = count / 5, i;
	struct wf_sample s = { .count = count, .kept = count - 2 * cut };
	double kept = (double)s.kept, sum = 0, squares = 0;

	if (!count)
		return s;
	qsort(values, count, sizeof(*values), by_value);
	s.least = values[cut];
	s.most = values[count - 1 - cut];
	for (i = 0; i < count; i++)
		sum += clamped(&s, values[i]);
	for (i = 0; i < count; i++)
		squares += pow(clamped(&s, values[i]) - sum / (double)count, 2);
	s.mean = s.least + (sum - (double)cut * (s.most - s.least)) / kept;
	s.variance = count > 1 ? squares / (kept * (kept - 1)) : INFINITY;
	return s;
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

double wf_sample_margin(const struct wf_sample *sample, double risk)
{
	if (sample->count < 2)
		return INFINITY;
	return student_t((double)sample->kept - 1, risk) *
	       sqrt(sample->variance);
}

double wf_samples_margin(const struct wf_sample *a, const struct wf_sample *b,
			 double risk)
{
	double both = a->variance + b->variance, freedom;

	if (a->count < 2 || b->count < 2)
		return INFINITY;
	if (!both)
		return 0;
	freedom = 1 / (pow(a->variance / both, 2) / ((double)a->kept - 1) +
		       pow(b->variance / both, 2) / ((double)b->kept - 1));
	return student_t(freedom, risk) * sqrt(both);
}
