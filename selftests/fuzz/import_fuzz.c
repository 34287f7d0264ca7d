// SPDX-License-Identifier: MIT
/* A topology file and perhaps a host map. The seeds decide the format. */
#include <regex.h>

#include "base/util.h"
#include "rig.h"
#include "topo/export/export.h"

#define MAX_USED_PORTS 200U

typeof(regcomp) __real_regcomp, __wrap_regcomp;
typeof(regfree) __wrap_regfree;

/* Compiling the formats' telltales anew would take most of the time. */
int __wrap_regcomp(regex_t *regex, const char *pattern, int flags)
{
	static struct {
		const char *pattern;
		regex_t regex;
	} kept[32];
	size_t i = 0;

	while (kept[i].pattern && kept[i].pattern != pattern)
		i++;
	assert(i + 1 < ARRAY_SIZE(kept));
	if (!kept[i].pattern && __real_regcomp(&kept[i].regex, pattern, flags))
		abort();
	kept[i].pattern = pattern;
	*regex = kept[i].regex;
	return 0;
}

void __wrap_regfree(regex_t *regex)
{
}

static void use_fabric(struct wf_fabric *fabric)
{
	struct wf_export export = { .topo = fabric->topo,
				    .params = &fabric->params,
				    .wiring_only = true,
				    .out = nowhere() };
	struct wf_error err;

	use_topo(fabric->topo);
	succeeds(wf_export_dot(&export, &err), &err);
	succeeds(wf_export_ibsim(&export, &err), &err);
	succeeds(wf_export_slurm(&export, &err), &err);
	if (succeeds(wf_routing_new(&fabric->routing, NULL, fabric->topo,
				    &fabric->params, &err),
		     &err))
		use_routing(fabric->routing);
}

void fuzz(char *text, size_t size)
{
	struct wf_config config = {};
	struct wf_fabric *fabric;
	struct wf_error err;

	wf_config_set(&config, "topology", FIRST_FILE, &err);
	if (fill_files(text, size))
		wf_config_set(&config, "host-map", SECOND_FILE, &err);
	/* To the readers this line is a comment. */
	if (!strncmp(text, "#u", 2))
		wf_config_set(&config, "uplinks", strsep(&text, "\n") + 2,
			      &err);
	if (succeeds(wf_fabric_new_unrouted(&fabric, &config, &err), &err)) {
		if (fabric->topo->nr_ports <= MAX_USED_PORTS)
			use_fabric(fabric);
		wf_fabric_del(fabric);
	}
	wf_config_uninit(&config);
}
