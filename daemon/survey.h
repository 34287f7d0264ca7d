/* SPDX-License-Identifier: MIT */
#ifndef FABD_SURVEY_H
#define FABD_SURVEY_H

#include <jansson.h>

#include "analysis/histogram.h"
#include "daemon/model.h"
#include "live/timeline.h"

/*
 * What cannot be had by subtracting two readings of the counters: percentiles
 * of latency, and the cables' use over time. The fabric has one survey for its
 * whole life, and each job has another.
 */

#define SURVEY_SLOTS 128U

struct survey {
	struct model *model;
	struct survey *next;

	/* Time is cut into slots, which merge in pairs when they run out. */
	bool started;
	uint32_t slot; /* the present one */
	uint32_t nr_slots; /* up to the last in which a cable was busy */
	uint64_t slot_ps;
	uint64_t slot_end_ps;
	uint64_t *busy_ps; /* [slot * nr_ports + port id] */
	uint64_t *seen_ps; /* by port id: its counter, when last read */
	uint64_t *spare_ps; /* for the next reading */

	struct wf_timeline *timeline; /* if the job keeps one */
	double latency_sum_ps;
	struct wf_histogram latency;
};

struct survey *survey_new(struct model *model);
void survey_del(struct survey *survey);

/*
 * Goes on to the slot that holds @time_ps; the first call starts the survey
 * there. No cable may have been busy since the present slot ended.
 */
void survey_seek(struct survey *survey, uint64_t time_ps);
/* The model is about to make @now_ps time 0, with a new engine. */
void survey_rewind(struct survey *survey, uint64_t now_ps);

void survey_count(struct survey *survey, const struct transfer *transfer,
		  uint64_t arrived_ps);

/* When its first slot began. */
uint64_t survey_start_ps(const struct survey *survey);
json_t *survey_latency(const struct survey *survey);
json_t *survey_cable_use(struct survey *survey);

#endif
