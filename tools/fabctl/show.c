// SPDX-License-Identifier: MIT
#include <grp.h>

#include "config/presets.h"
#include "live/address.h"
#include "tools/fabctl/live/standing.h"
#include "tools/fabctl/output.h"
#include "tools/fabctl/show.h"

enum state {
	MODELLED,
	UNMODELLED,
	STOPPED
};

static const struct {
	const char *name;
	const char *advice;
} states[] = {
	[MODELLED] = { "modelled", "" },
	[UNMODELLED] = { "unmodelled",
			 ": frames get their unloaded delay; 'fabctl up NAME' attaches a daemon" },
	[STOPPED] = { "stopped",
		      ": nothing is forwarded; 'fabctl up NAME' starts a daemon" },
};

static enum state find_state(const struct wf_site *site, json_t *object)
{
	struct wf_module_status status;
	struct wf_module *module;
	struct wf_error err;

	if (site->via != WF_VIA_MODULE)
		return wf_site_has_daemon(site) ? MODELLED : STOPPED;
	if (wf_site_as_member(site))
		return wf_site_has_daemon(site) ? MODELLED : UNMODELLED;
	module = site_module(site);
	must(wf_module_fabric_get(module, site->name, &status, &err), &err);
	wf_module_close(module);
	json_object_set_new(
		object, "unmodelled_frames",
		json_integer(status.stats[WORMFAB_A_STATS_UNMODELLED]));
	return status.daemon == WORMFAB_DAEMON_STATE_ATTACHED &&
			       wf_site_has_daemon(site) ?
		       MODELLED :
		       UNMODELLED;
}

static json_t *group_name(gid_t number)
{
	struct group *entry = getgrgid(number);

	return json_string(entry ? entry->gr_name : wf_path("%u", number).s);
}

static json_t *describe(const struct wf_site *site, enum state *state)
{
	struct wf_fabric *fabric = standing_fabric(site);
	json_t *object;

	object = json_pack("{ss ss ss ss ss si sf sf ss ss}", "name",
			   site->name, "via", wf_via_names[site->via],
			   "topology", site->topology, "routing",
			   fabric->routing->algorithm->name, "preset",
			   fabric->config.preset ?: WF_DEFAULT_PRESET, "hosts",
			   site->nr_hosts, "slowdown", site->pace.slowdown,
			   "floor_ns", site->pace.floor_ns, "interface",
			   WF_INTERFACE, "first_address",
			   wf_show_address(wf_host_address(0)).s);
	wf_fabric_del(fabric);
	if (site->has_group)
		json_object_set_new(object, "group", group_name(site->group));
	*state = find_state(site, object);
	json_object_set_new(object, "state", json_string(states[*state].name));
	if (wf_site_has_daemon(site))
		json_object_set_new(object, "daemon_pid",
				    json_integer(site_daemon_pid(site)));
	/* A job may have set another slowdown for as long as it runs. */
	if (*state == MODELLED)
		json_object_update_new(
			object,
			site_call(site, json_pack("{ss}", "op", "pace")));
	return object;
}

void show_fabric(const struct wf_site *site, bool json)
{
	enum state state;
	json_t *object = describe(site, &state);
	json_t *pid = json_object_get(object, "daemon_pid");

	if (json) {
		print_json(object, stdout);
		return;
	}
	printf("fabric %s\n", site->name);
	print_field(stdout, "model", "%s, %s routing, %s preset",
		    site->topology, json_text(object, "routing"),
		    json_text(object, "preset"));
	print_field(stdout, "hosts", "%u, at %s to %s on " WF_INTERFACE,
		    site->nr_hosts, json_text(object, "first_address"),
		    wf_show_address(wf_host_address(site->nr_hosts - 1)).s);
	print_field(stdout, "via", "%s, %.10g times slower than the model",
		    wf_via_names[site->via],
		    json_real_value(json_object_get(object, "slowdown")));
	print_field(stdout, "state", "%s%s", states[state].name,
		    states[state].advice);
	if (site->has_group)
		print_field(stdout, "group",
			    "%s may use it, and root change it",
			    json_text(object, "group"));
	if (pid)
		print_field(stdout, "daemon", "%lld", json_integer_value(pid));
	json_decref(object);
}

static int run_show(const struct args *args)
{
	json_t *names, *name, *all;
	struct wf_site site;
	enum state state;
	size_t i;

	if (args->nr_words) {
		standing_find(&site, args->words[0]);
		show_fabric(&site, args->json);
		return EXIT_SUCCESS;
	}

	names = standing_names();
	all = json_array();
	json_array_foreach(names, i, name) {
		standing_find(&site, json_string_value(name));
		if (args->json)
			json_array_append_new(all, describe(&site, &state));
		else
			show_fabric(&site, false);
	}
	if (args->json)
		print_json(json_incref(all), stdout);
	else if (!json_array_size(names))
		printf("No standing fabric. 'fabctl help' lists the commands.\n");
	json_decref(all);
	json_decref(names);
	return EXIT_SUCCESS;
}

static const struct command show = {
	.name = "show",
	.synopsis = "[NAME]",
	.summary = "Print the state of the standing fabrics",
	.example = "show lab",
	.max_words = 1,
	.run = run_show,
};
FABCTL_COMMAND(show);
