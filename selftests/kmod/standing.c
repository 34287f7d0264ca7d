// SPDX-License-Identifier: MIT
/*
 * standing COMMAND...: runs COMMAND in the namespace of a rig's fabric, whose
 * links fab0 to fab3 are there too.
 */
#include <stdio.h>

#include "rig.h"

int main(int argc, char **argv)
{
	char ifname[16];
	struct wf_module_link link = { .ifname = ifname, .netns_fd = -1 };
	struct rig rig;

	rig_need_module();
	must(argc > 1);
	rig_describe(&rig, RIG_TOPOLOGY, MS);
	wf_port_cable(rig.model->topo, 0)->rate_bps = 56000000000;
	rig_create(&rig);
	for (; link.host < RIG_HOSTS; link.host++) {
		snprintf(ifname, sizeof(ifname), "fab%u", link.host);
		must_call(&rig, wf_module_link_new(rig.module, RIG_NAME, &link,
						   &rig.err));
	}
	must(!execvp(argv[1], argv + 1));
	return 0;
}
