/* SPDX-License-Identifier: MIT */
#ifndef WF_SAMPLE_H
#define WF_SAMPLE_H

#include <stddef.h>

/*
 * A few measurements of one quantity. A fifth of them at each end is set aside,
 * since a machine that stalls once makes one timing far too long, and that
 * would decide both a plain mean and its spread.
 */
struct wf_sample {
	size_t count;
	size_t kept;
	double least, most; /* of those that were kept */
	double mean; /* likewise */
	double variance; /* of that mean */
};

/* Sorts @values. */
struct wf_sample wf_sample_of(double *values, size_t count);

/*
 * Half the width of the interval that misses the true mean with chance @risk,
 * by Student's t. Infinite for fewer than two values.
 */
double wf_sample_margin(const struct wf_sample *sample, double risk);

/*
 * The same for the difference of two means, whose spreads may differ: Yuen's
 * test, which is Welch's for fewer than five values.
 */
double wf_samples_margin(const struct wf_sample *a, const struct wf_sample *b,
			 double risk);

#endif
