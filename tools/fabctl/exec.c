// SPDX-License-Identifier: MIT
#include <string.h>
#include <unistd.h>

#include "live/door.h"
#include "live/namespace.h"
#include "tools/fabctl/fabric.h"
#include "tools/fabctl/live/standing.h"

static int run_exec(const struct args *args)
{
	char **program = args->words + 2 + !strcmp(args->words[2], "--");
	struct wf_fabric *fabric;
	struct wf_door door;
	struct wf_site site;
	struct wf_error err;
	uint32_t host;

	if (!program[0])
		die(EXIT_USAGE, "no command after '--'");
	standing_find(&site, args->words[0]);
	fabric = standing_wiring(&site);
	host = host_from_word(fabric, args->words[1]);
	if (site.via != WF_VIA_MODULE || wf_site_as_member(&site))
		standing_revive(&site);
	else if (!wf_site_has_daemon(&site))
		notice("fabric '%s' is unmodelled; 'fabctl up %s' attaches a daemon",
		       site.name, site.name);

	if (wf_site_as_member(&site)) {
		must(wf_door_open(&door, &site, host, &err), &err);
		must(wf_door_exec(&door, program[0], program, false, &err),
		     &err);
	}
	must(wf_ns_gain_access(&site, &err), &err);
	must(wf_ns_join_host(&site, host, &err), &err);
	must(wf_ns_become_host(&site, wf_node_name(fabric->topo, host).s, &err),
	     &err);
	execvp(program[0], program);
	die(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE,
	    "cannot run '%s': %m", program[0]);
}

static const struct command exec = {
	.name = "exec",
	.synopsis = "NAME HOST -- COMMAND...",
	.summary = "Run a command on a host of a standing fabric",
	.example = "exec lab h0 -- ping -c 3 h5",
	.flags = TAKES_PROGRAM,
	.min_words = 3,
	.max_words = ANY_NUMBER,
	.run = run_exec,
};
FABCTL_COMMAND(exec);
