// SPDX-License-Identifier: MIT
#include "live/control.h"
#include "live/counters.h"
#include "live/door.h"
#include "tools/fabctl/live/counters.h"

static void add_up(json_t *sum, json_t *part)
{
	const char *key;
	json_t *value;

	json_object_foreach(part, key, value) {
		if (json_is_integer(value))
			wf_stats_add(sum, key, json_integer_value(value));
		else if (json_object_get(sum, key))
			add_up(json_object_get(sum, key), value);
		else
			json_object_set(sum, key, value);
	}
}

static void add_kernel(const struct wf_site *site, json_t *stats)
{
	struct wf_error err;
	json_t *kernel;

	must(wf_site_as_member(site) ?
		     wf_door_counters(site, &kernel, &err) :
		     site_in_child(site, wf_counters_add, &kernel, &err),
	     &err);
	add_up(stats, kernel);
	json_decref(kernel);
}

json_t *counters_read(const struct wf_site *site)
{
	bool has_daemon = wf_site_has_daemon(site);
	json_t *stats =
		has_daemon ? site_call(site, json_pack("{ss}", "op", "stats")) :
			     json_object();

	if (wf_via_has_hosts(site->via) &&
	    (has_daemon || (site->pinned && !wf_site_as_member(site))))
		add_kernel(site, stats);
	return stats;
}

void counters_add_survey(json_t *stats, int daemon_fd)
{
	struct wf_error err;
	json_t *survey;

	must(wf_control_call(daemon_fd, json_pack("{ss}", "op", "survey"),
			     &survey, &err),
	     &err);
	json_object_set_new(stats, "survey", survey);
}
