// SPDX-License-Identifier: MIT
/* Benchmarks' output, and the fit to it, which must be a valid configuration. */
#include "analysis/calibrate.h"
#include "rig.h"

/* The fit simulates each size many times. */
#define MAX_FITTED_BYTES 150000U

void fuzz(char *text, size_t size)
{
	static struct wf_pingpong pingpong;
	struct wf_measurement measurement = { .pingpong = &pingpong };
	struct wf_config config = {};
	struct wf_params params;
	struct wf_text topology;
	struct wf_error err;
	uint64_t bytes = 0;
	size_t i;

	if (!succeeds(wf_pingpong_parse(&pingpong, text, "input", &err), &err))
		return;
	for (i = 0; i < pingpong.count; i++)
		bytes += pingpong.samples[i].bytes;
	if (bytes > MAX_FITTED_BYTES)
		return;
	wf_measurement_across(&measurement, 1, &topology);
	if (succeeds(wf_calibrate(&config, &measurement, &err), &err))
		assert(!wf_config_resolve(&config, &params, &err));
	wf_config_uninit(&config);
}
