/* SPDX-License-Identifier: MIT */
/* The searches behind shortest.c, which explains the peak rule. */
#ifndef WF_PEAKS_H
#define WF_PEAKS_H

#include "topo/graph.h"

/* A step is a port, with WF_NEXT_PHASE if the phase changes there, or one of: */
#define WF_NEXT_PHASE WF_MAX_NODE_PORTS
#define WF_ARRIVED 0xfffeU
#define WF_NO_WAY 0xffffU

/* A place is a switch and a phase, numbered switch * nr_phases + phase. */
struct wf_peaks {
	struct wf_graph graph;
	uint32_t nr_phases;
	/* For a shortest path from everywhere, to the hosts looked at so far. */
	uint32_t classes_needed;
	uint32_t *phases; /* per switch, for finding that out */

	struct wf_arc *arcs;
	uint32_t *first_arc; /* [2 * switch + rising], and one past the last */
	uint32_t *arc_of_port; /* by the id of the port that sends */

	/* Only while planning. */
	struct wf_costs *costs; /* per switch */
	bool counting;
	uint64_t *ways; /* per place */
	uint32_t *queue;
	float *flows; /* per place */
};

static inline size_t wf_peaks_nr_places(const struct wf_peaks *s)
{
	return (size_t)s->nr_phases * s->graph.topo->nr_switches;
}

/* Needs s->graph. */
int wf_peaks_init(struct wf_peaks *s, struct wf_error *err);
void wf_peaks_uninit(struct wf_peaks *s);

/* Raises classes_needed to what the paths to @host need. */
void wf_peaks_count_classes(struct wf_peaks *s, uint32_t host);

/* Starts with no load. If @counting, each plan raises classes_needed too. */
int wf_peaks_begin(struct wf_peaks *s, uint32_t nr_classes, bool counting,
		   struct wf_error *err);
void wf_peaks_end(struct wf_peaks *s);

/*
 * Fills in each place's step towards @host, and loads the cables as if there
 * were @nr_hosts of it.
 */
void wf_peaks_plan(struct wf_peaks *s, uint32_t host, uint32_t nr_hosts,
		   uint16_t *steps);

/* Returns the length of a plan's path from @sw, and adds @flow to its cables. */
uint32_t wf_peaks_follow(const struct wf_peaks *s, const uint16_t *steps,
			 uint32_t sw, float flow);

/* The load of the busiest cable. */
float wf_peaks_busiest(const struct wf_peaks *s);

#endif
