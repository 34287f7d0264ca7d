/* SPDX-License-Identifier: MIT */
/* Times from a picosecond to months, each kept to within 0.2%. */
#ifndef WF_HISTOGRAM_H
#define WF_HISTOGRAM_H

#include "base/util.h"

/* Each doubling of time is cut into 2 to the power of this many bins. */
#define WF_BIN_BITS 9U
#define WF_NR_BINS ((65U - WF_BIN_BITS) << WF_BIN_BITS)

/* All zeroes is empty. It is large, but few of its pages are ever touched. */
struct wf_histogram {
	uint64_t count;
	struct wf_bin {
		uint64_t count;
		uint64_t most_ps; /* so that a percentile is a time that was seen */
	} bins[WF_NR_BINS];
};

static inline uint32_t wf_bin_of(uint64_t time_ps)
{
	unsigned int shift =
		63 - WF_BIN_BITS - __builtin_clzll(time_ps | BIT(WF_BIN_BITS));

	return (shift << WF_BIN_BITS) + (time_ps >> shift);
}

static inline void wf_histogram_add(struct wf_histogram *histogram,
				    uint64_t time_ps)
{
	struct wf_bin *bin = &histogram->bins[wf_bin_of(time_ps)];

	histogram->count++;
	bin->count++;
	bin->most_ps = max(bin->most_ps, time_ps);
}

/* The least time that falls in @bin. */
double wf_bin_start_ps(uint32_t bin);

/* The time that @permille of all do not exceed; NAN if there are none. */
double wf_histogram_quantile_ps(const struct wf_histogram *histogram,
				unsigned int permille);

#endif
