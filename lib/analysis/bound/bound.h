/* SPDX-License-Identifier: MIT */
/* Worst-case delays in the engine. docs/bounds.md has the arguments. */
#ifndef WF_BOUND_H
#define WF_BOUND_H

#include "route/route.h"

#define WF_MAX_FLOWS 4096U
#define WF_MAX_BURST 1000000U
#define WF_MAX_FLOW_BYTES (1ULL << 40)

/* In any time t it releases at most burst + floor(t / period) messages. */
struct wf_flow {
	uint32_t src;
	uint32_t dst;
	uint64_t bytes;
	uint64_t burst;
	uint64_t period_ps;
	uint64_t deadline_ps; /* 0 for none */
};

struct wf_flows {
	struct wf_flow *flow;
	uint32_t count;
	bool private_vcs; /* each has a VC of its own on every cable */
};

/* Reads CSV into flows->flow, which is the caller's to free() in any case. */
int wf_flows_read(struct wf_flows *flows, const char *path,
		  const struct wf_topo *topo, struct wf_error *err);

enum wf_verdict {
	WF_BOUNDED,
	WF_OVERLOADED, /* its bottleneck is offered more than it can carry */
	WF_TOO_BUSY, /* what can delay it may take all of the time */
	WF_RIVAL_UNBOUNDED,
	WF_DIVERGES, /* delays and bursts feed each other without end */
};

struct wf_rival {
	uint32_t flow;
	bool direct; /* it shares a cable with the flow that it delays */
};

/* From a message's release to the arrival of all of it, without host costs. */
struct wf_bound {
	enum wf_verdict verdict;
	double delay_ps; /* INFINITY unless bounded; else the sum of these: */
	double path_ps;
	double credit_ps;
	double allocation_ps;

	double load; /* the share of time that a verdict speaks of */
	uint32_t culprit; /* the flow that it speaks of */
	uint32_t bottleneck; /* a port id */
	uint32_t nr_rivals;
	struct wf_rival *rivals; /* in order of flow */
};

/*
 * Makes a bound for each of one or more flows. Fails with -EINVAL for adaptive
 * routing, -EHOSTUNREACH without a route, and -EDEADLK if they can deadlock.
 */
int wf_bounds_new(struct wf_bound **bounds, const struct wf_routing *routing,
		  const struct wf_flows *flows, struct wf_error *err);
void wf_bounds_del(struct wf_bound *bounds, uint32_t count);

/* The flit-hops that a search may spend by default: a second or two. */
#define WF_DEFAULT_EFFORT 30000000ULL

/*
 * Drives the engine with sources that keep to their buckets, and searches their
 * phases for long delays. Fills in the longest of each flow.
 */
int wf_flows_simulate(uint64_t *worst_ps, const struct wf_routing *routing,
		      const struct wf_flows *flows,
		      const struct wf_bound *bounds, uint64_t effort,
		      struct wf_error *err);

#endif
