// SPDX-License-Identifier: MIT
/* Quantities with units, settings and INI. What is written must read back. */
#include "base/util.h"
#include "rig.h"

static void fuzz_quantities(const char *text)
{
	static const struct {
		int (*parse)(const char *text, uint64_t *value,
			     struct wf_error *err);
		struct wf_text (*spell)(uint64_t value);
	} kinds[] = {
		{ wf_parse_bytes, wf_spell_bytes },
		{ wf_parse_rate, wf_spell_rate },
		{ wf_parse_time, wf_spell_time },
		{ wf_parse_power, wf_spell_power },
	};
	uint64_t value, again;
	struct wf_error err;
	double real;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		if (succeeds(kinds[i].parse(text, &value, &err), &err))
			assert(!kinds[i].parse(kinds[i].spell(value).s, &again,
					       &err) &&
			       again == value);
	if (succeeds(wf_parse_count(text, 1, INT64_MAX, &value, &err), &err))
		assert(value >= 1 && value <= INT64_MAX);
	if (succeeds(wf_parse_real(text, 0, 1, &real, &err), &err))
		assert(real >= 0 && real <= 1);
}

static void read_back(const struct wf_config *config,
		      const struct wf_params *params)
{
	struct wf_config again = {};
	struct wf_params same;
	struct wf_error err;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	wf_config_write(config, params, out);
	fclose(out);
	assert(!wf_config_parse(&again, text, "written", &err));
	assert(!wf_config_resolve(&again, &same, &err));
	assert(wf_params_equal(params, &same));
	assert(!strcmp(config->topology ?: "", again.topology ?: ""));
	wf_config_uninit(&again);
	free(text);
}

void fuzz(char *text, size_t size)
{
	struct wf_config config = {};
	struct wf_fabric *fabric;
	struct wf_params params;
	struct wf_error err;

	fuzz_quantities(text);
	fill_files(text, size);
	if (succeeds(wf_config_load(&config, FIRST_FILE, &err), &err) &&
	    succeeds(wf_config_resolve(&config, &params, &err), &err)) {
		read_back(&config, &params);
		wf_config_set(&config, "topology", "torus:3", &err);
		if (succeeds(wf_fabric_new(&fabric, &config, &err), &err)) {
			use_routing(fabric->routing);
			wf_fabric_del(fabric);
		}
	}
	wf_config_uninit(&config);
}
