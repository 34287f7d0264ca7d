/* SPDX-License-Identifier: MIT */
#ifndef WF_SAMPLE_H
#define WF_SAMPLE_H

/* A few measurements of one quantity. All zeroes is an empty sample. */
struct wf_sample {
	unsigned int count;
	double mean;
	double squares; /* of the distances from the mean, summed */
};

void wf_sample_add(struct wf_sample *sample, double value);

/*
 * Half the width of the interval that misses the true mean with chance @risk,
 * by Student's t. Infinite for fewer than two values.
 */
double wf_sample_margin(const struct wf_sample *sample, double risk);

/*
 * The same for the difference of two means, by Welch's test, which lets the
 * two spreads differ. Means that are further apart than this do differ.
 */
double wf_samples_margin(const struct wf_sample *a, const struct wf_sample *b,
			 double risk);

#endif
