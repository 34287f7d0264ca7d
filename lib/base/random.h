/* SPDX-License-Identifier: MIT */
#ifndef WF_RANDOM_H
#define WF_RANDOM_H

#include <stdint.h>

/*
 * SplitMix64. Any state is a valid seed, and one word is small enough for each
 * host, switch or packet to have a stream of its own, which keeps results
 * independent of the order in which they are visited.
 */
struct wf_random {
	uint64_t state;
};

static inline uint64_t wf_random_next(struct wf_random *rng)
{
	uint64_t z = rng->state += 0x9e3779b97f4a7c15;

	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
	z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
	return z ^ (z >> 31);
}

static inline struct wf_random wf_random_stream(uint64_t seed, uint64_t stream)
{
	struct wf_random rng = { seed };

	rng.state = wf_random_next(&rng) + stream;
	rng.state = wf_random_next(&rng);
	return rng;
}

/* Uniform in [0, bound). */
static inline uint32_t wf_random_below(struct wf_random *rng, uint32_t bound)
{
	return ((wf_random_next(rng) >> 32) * bound) >> 32;
}

/* Uniform in [0, 1). */
static inline double wf_random_unit(struct wf_random *rng)
{
	return (double)(wf_random_next(rng) >> 11) * 0x1p-53;
}

#endif
