// SPDX-License-Identifier: MIT
#include "config/presets.h"
#include "tools/fabctl/fabric.h"
#include "tools/fabctl/output.h"

static json_t *config_json(const struct wf_config *config,
			   const struct wf_params *params)
{
	json_t *object;
	unsigned int row;

	object = json_pack("{ss* ss* ss* ss}", "topology", config->topology,
			   "routing", config->routing, "fail", config->fail,
			   "preset", config->preset ?: WF_DEFAULT_PRESET);
	for (row = 0; wf_setting_key(row); row++)
		json_object_set_new(
			object, wf_setting_key(row),
			json_string(wf_setting_value(row, params).s));
	return object;
}

static int run_showconf(const struct args *args)
{
	struct wf_fabric *fabric;
	struct wf_config config;
	struct wf_params params;
	struct wf_error err;

	config_from_args(&config, args);
	/* A preset can be shown alone, but a topology must be a real one. */
	if (config.topology) {
		must(wf_fabric_new(&fabric, &config, &err), &err);
		params = fabric->params;
		wf_fabric_del(fabric);
	} else {
		must(wf_config_resolve(&config, &params, &err), &err);
	}
	if (args->json)
		print_json(config_json(&config, &params), stdout);
	else
		wf_config_write(&config, &params, stdout);
	wf_config_uninit(&config);
	return EXIT_SUCCESS;
}

static const struct command showconf = {
	.name = "showconf",
	.summary = "Print every setting, as a file for --config",
	.example = "showconf -t torus:4x4 -p edr > edr.ini",
	.flags = TAKES_CONFIG,
	.run = run_showconf,
};
FABCTL_COMMAND(showconf);
