/* SPDX-License-Identifier: MIT */
#ifndef WF_CALIBRATE_H
#define WF_CALIBRATE_H

#include "analysis/pingpong.h"
#include "config/config.h"

/* A ping-pong, and where in the model it ran. */
struct wf_measurement {
	const struct wf_pingpong *pingpong;
	const char *topology; /* in place of the configuration's; or NULL */
	uint32_t src, dst;
};

/* Puts @measurement on a row of @switches. @topology keeps that row's name. */
void wf_measurement_across(struct wf_measurement *measurement,
			   uint32_t switches, struct wf_text *topology);

/* Sets the real fabric's preset whose latency and rate come nearest. */
int wf_calibrate_preset(struct wf_config *config,
			const struct wf_measurement *near,
			struct wf_error *err);

/* Sets route-delay so that the model tells the two apart as the cluster did. */
int wf_calibrate_switch(struct wf_config *config,
			const struct wf_measurement *near,
			const struct wf_measurement *far, struct wf_error *err);

/* Sets the host costs; also the rate and the eager limit, unless they are set. */
int wf_calibrate(struct wf_config *config,
		 const struct wf_measurement *measurement,
		 struct wf_error *err);

/* The model's time for each sample. */
int wf_measurement_predict(const struct wf_config *config,
			   const struct wf_measurement *measurement,
			   uint64_t *times_ps, struct wf_error *err);

#endif
