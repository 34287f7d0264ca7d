// SPDX-License-Identifier: MIT
#include <math.h>

#include "analysis/histogram.h"

double wf_bin_start_ps(uint32_t bin)
{
	unsigned int shift = max(bin >> WF_BIN_BITS, 1U) - 1;

	return ldexp(bin - (shift << WF_BIN_BITS), (int)shift);
}

double wf_histogram_quantile_ps(const struct wf_histogram *histogram,
				unsigned int permille)
{
	uint64_t rank = DIV_ROUND_UP(histogram->count * permille, 1000);
	uint64_t seen = 0;
	uint32_t i;

	for (i = 0; histogram->count && i < WF_NR_BINS; i++) {
		seen += histogram->bins[i].count;
		if (seen && seen >= rank)
			return (double)histogram->bins[i].most_ps;
	}
	return NAN;
}
