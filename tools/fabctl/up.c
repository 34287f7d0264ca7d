// SPDX-License-Identifier: MIT
/* The commands that make and remove a standing fabric. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/fabctl/fabric.h"
#include "tools/fabctl/live/pace.h"
#include "tools/fabctl/live/standing.h"
#include "tools/fabctl/show.h"

/* Also of an `up` that was cut short. */
static void remove_fabric(const char *name)
{
	struct wf_site site;

	standing_load(&site, name);
	site_remove(&site);
}

static void create(struct wf_site *site, const struct wf_fabric *fabric)
{
	struct wf_error err;
	int ret;

	if (mkdir(site->dir.s, 0700))
		die(EXIT_FAILURE, "cannot make %s: %m", site->dir.s);
	ret = pace_measure(&site->pace, site->via, site->dir.s, &err);
	if (!ret && site->pace.slowdown == SLOWDOWN_AUTO)
		site->pace.slowdown = pace_choose(&site->pace, fabric,
						  fabric->topo->nr_hosts,
						  fabric->topo->nr_hosts);
	ret = ret ?: site_describe(site, fabric, &err);
	ret = ret ?: site_start_daemon(site, true, &err);
	if (ret < 0)
		site_remove(site);
	must(ret, &err);
}

static bool is_same_fabric(const struct wf_site *old, const struct wf_site *new,
			   const struct wf_fabric *fabric)
{
	struct wf_fabric *its = standing_fabric(old);
	bool same = old->via == new->via &&
		    !strcmp(old->topology, basename(fabric->config.topology)) &&
		    !strcmp(its->routing->algorithm->name,
			    fabric->routing->algorithm->name) &&
		    wf_params_equal(&its->params, &fabric->params) &&
		    (!new->pace_chosen || new->pace.slowdown == SLOWDOWN_AUTO ||
		     new->pace.slowdown == old->pace.slowdown);

	wf_fabric_del(its);
	return same;
}

static void up_as_described(const struct args *args, struct wf_site *site)
{
	const char *name = args->words[0];
	struct wf_fabric *fabric = fabric_from_args(args);
	struct wf_site old;
	bool exists;

	*site = (struct wf_site){
		.dir = standing_dir(name),
		.pinned = !geteuid(),
		.pace_chosen = arg_text(args, "slowdown"),
		.pace.slowdown = slowdown_from_args(args, 1),
	};
	snprintf(site->name, sizeof(site->name), "%s", name);
	fabric_must_fit_live(fabric);
	site->via = via_from_args(args);

	standing_lock();
	exists = standing_load(&old, name);
	if (exists && !wf_site_has_daemon(&old) &&
	    is_same_fabric(&old, site, fabric)) {
		*site = old;
		standing_revive(site);
	} else if (exists &&
		   (wf_site_has_daemon(&old) || old.via == WF_VIA_MODULE)) {
		die(EXIT_FAILURE,
		    "fabric '%s' exists; 'fabctl down %s' removes it", name,
		    name);
	} else {
		remove_fabric(name);
		create(site, fabric);
	}
	wf_fabric_del(fabric);
}

static int run_up(const struct args *args)
{
	struct wf_site site;

	if (!arg_first_config(args) && standing_load(&site, args->words[0])) {
		standing_lock();
		standing_revive(&site);
	} else {
		up_as_described(args, &site);
	}
	show_fabric(&site, args->json);
	return EXIT_SUCCESS;
}

static int run_down(const struct args *args)
{
	struct wf_site site;

	if (access(standing_dir(args->words[0]).s, F_OK))
		standing_find(&site, args->words[0]);
	standing_lock();
	remove_fabric(args->words[0]);
	return EXIT_SUCCESS;
}

static const struct opt up_options[] = {
	VIA_OPTION,
	{ "slowdown", 0, "FACTOR",
	  "run this many times slower, or auto (default: 1)" },
	{},
};

static const struct command up = {
	.name = "up",
	.synopsis = "NAME",
	.summary = "Bring up a standing fabric, or give one a new daemon",
	.example = "up lab -t torus:4x4 --slowdown 1000",
	.options = up_options,
	.flags = TAKES_CONFIG,
	.min_words = 1,
	.max_words = 1,
	.run = run_up,
};
FABCTL_COMMAND(up);

static const struct command down = {
	.name = "down",
	.synopsis = "NAME",
	.summary = "Remove a standing fabric",
	.example = "down lab",
	.min_words = 1,
	.max_words = 1,
	.run = run_down,
};
FABCTL_COMMAND(down);
