// SPDX-License-Identifier: MIT
/*
 * engine-flows CONFIG BYTES SRC:DST... prints each flow's time in the engine
 * alone, in ns, when all start at once: what a live run is compared with.
 */
#include <err.h>
#include <stdlib.h>

#include "base/units.h"
#include "config/fabric.h"
#include "engine/engine.h"

static void on_arrived(void *times_ps, const struct wf_message *message,
		       uint64_t time_ps)
{
	((uint64_t *)times_ps)[message->tag] = time_ps;
}

int main(int argc, char **argv)
{
	static const struct wf_engine_ops ops = { .arrived = on_arrived };
	struct wf_config config = {};
	uint64_t times_ps[argc];
	struct wf_fabric *fabric;
	struct wf_engine *engine;
	struct wf_error error = {
		"usage: engine-flows CONFIG BYTES SRC:DST..."
	};
	int i;

	if (argc < 4 || wf_config_load(&config, argv[1], &error) ||
	    wf_fabric_new(&fabric, &config, &error) ||
	    wf_engine_new(&engine, fabric->routing, &ops, times_ps, &error))
		errx(EXIT_FAILURE, "%s", error.text);
	for (i = 3; i < argc; i++) {
		struct wf_message message = {
			.bytes = strtoul(argv[2], NULL, 10), .tag = i
		};
		char *colon;

		message.src = strtoul(argv[i], &colon, 10);
		message.dst = strtoul(colon + 1, NULL, 10);
		times_ps[i] = 0;
		wf_engine_inject(engine, &message);
	}
	wf_engine_advance(engine, WF_NEVER);
	for (i = 3; i < argc; i++)
		printf("%.1f\n", (double)times_ps[i] / WF_PS_PER_NS);
	wf_engine_del(engine);
	wf_fabric_del(fabric);
	wf_config_uninit(&config);
	return 0;
}
