// SPDX-License-Identifier: MIT
/* Route tables as text. The first byte chooses the fabric. */
#include "rig.h"
#include "route/text.h"

void fuzz(char *text, size_t size)
{
	const struct wf_fabric *fabric = some_fabric(*text);
	struct wf_routing *routing;
	struct wf_error err;

	if (!size || wf_routing_new(&routing, fabric->config.routing,
				    fabric->topo, &fabric->params, &err))
		return;
	fill_files(text + 1, size - 1);
	if (succeeds(wf_routing_load(routing, FIRST_FILE, &err), &err))
		use_routing(routing);
	wf_routing_del(routing);
}
