/* SPDX-License-Identifier: MIT */
#ifndef FABD_JOB_H
#define FABD_JOB_H

#include "daemon/fabd.h"

/* Carries out a job's scenario, which waits for model_start_job(). */

int job_arm(struct fabd *fabd, const json_t *request, struct wf_error *err);
void job_end(struct model *model);

bool job_is_waiting(const struct model *model);
/* When its first rank left MPI_Init, in wall time; 0 if none has. */
uint64_t job_begin_ns(const struct model *model);

void job_background_sent(struct model *model, const struct wf_message *message);
/* True if there was any. */
bool job_stop_background(struct model *model);

#endif
