/* SPDX-License-Identifier: MIT */
#ifndef WF_PATTERN_H
#define WF_PATTERN_H

#include "base/random.h"
#include "topo/topo.h"

/* Who sends to whom. Hosts that are down neither send nor receive. */
struct wf_pattern {
	uint32_t *senders; /* the hosts that do */
	uint32_t *targets; /* by sender; WF_NONE for a random one of @members */
	uint32_t *members;
	uint32_t nr_senders;
	uint32_t nr_members;
	double target_share; /* of a sender's messages; the rest go at random */
};

/*
 * @name is as the user typed it, such as "tornado" or "hotspot:h5,0.2". The
 * pattern spans @hosts, numbered in that order, or all hosts if that is NULL.
 */
int wf_pattern_init(struct wf_pattern *pattern, const char *name,
		    const struct wf_topo *topo, const uint32_t *hosts,
		    uint32_t nr_hosts, uint64_t seed, struct wf_error *err);
void wf_pattern_uninit(struct wf_pattern *pattern);

/* Where the next message of pattern->senders[@sender] goes. */
uint32_t wf_pattern_draw(const struct wf_pattern *pattern, uint32_t sender,
			 struct wf_random *rng);

#endif
