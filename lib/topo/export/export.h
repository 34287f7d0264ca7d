/* SPDX-License-Identifier: MIT */
#ifndef WF_EXPORT_H
#define WF_EXPORT_H

#include <stdio.h>

#include "topo/topo.h"

/*
 * A file holds the part of a topology that is up, and reads back as the same.
 * What a format cannot say is refused with -EINVAL, perhaps after some output.
 */
struct wf_export {
	const struct wf_topo *topo;
	const struct wf_params *params;
	bool wiring_only; /* drop figures that the format has no place for */
	FILE *out;
	/* Set by the writer: options that the file needs to read back alike. */
	struct wf_error options;
};

int wf_export_dot(struct wf_export *export, struct wf_error *err);
int wf_export_ibsim(struct wf_export *export, struct wf_error *err);
int wf_export_slurm(struct wf_export *export, struct wf_error *err);

/* For writers: a figure that their format lacks must be the same everywhere. */
int wf_export_without_rates(struct wf_export *export, const char *why,
			    struct wf_error *err);
int wf_export_without_delays(struct wf_export *export, const char *why,
			     struct wf_error *err);

#define WF_EXPORT_ADVICE "export DOT, or drop the difference with --wiring-only"

#endif
