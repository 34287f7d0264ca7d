// SPDX-License-Identifier: MIT
/* Benchmarks' output, and the fit to it, which must be a valid configuration. */
#include "analysis/calibrate.h"
#include "rig.h"

#define MAX_FITTED_SAMPLES 40U

void fuzz(char *text, size_t size)
{
	static struct wf_pingpong pingpong;
	struct wf_measurement measurement = { .pingpong = &pingpong };
	struct wf_config config = {};
	struct wf_params params;
	struct wf_text topology;
	struct wf_error err;

	if (!succeeds(wf_pingpong_parse(&pingpong, text, "input", &err),
		      &err) ||
	    pingpong.count > MAX_FITTED_SAMPLES)
		return;
	wf_measurement_across(&measurement, 1, &topology);
	if (succeeds(wf_calibrate(&config, &measurement, &err), &err))
		assert(!wf_config_resolve(&config, &params, &err));
	wf_config_uninit(&config);
}
