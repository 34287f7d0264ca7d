// SPDX-License-Identifier: MIT
/* Single cables that differ from the rest. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/cables.h"
#include "config/config.h"

int wf_cable_find(const struct wf_topo *topo, const char *name,
		  uint32_t *port_id, struct wf_error *err)
{
	const char *colon = strrchr(name, ':');
	struct wf_name node_name;
	uint32_t node;

	if (!colon)
		return wf_fail(err, EINVAL,
			       "'%s' is not a cable; write SWITCH:PORT", name);
	snprintf(node_name.s, sizeof(node_name.s), "%.*s", (int)(colon - name),
		 name);
	return wf_node_find(topo, node_name.s, &node, err) ?:
		       wf_port_find(topo, node, colon + 1, port_id, err);
}

/* By way of the settings, so that one cable has the limits that all have. */
static int set_figure(struct wf_cable *cable, char *word, struct wf_error *err)
{
	const char *key = strsep(&word, "=");
	bool is_rate = !strcasecmp(key, "rate");
	struct wf_config config = {};
	struct wf_params params;
	int ret;

	if (!word || (!is_rate && strcasecmp(key, "delay") != 0))
		return wf_fail(err, EINVAL,
			       "'%s' is neither rate=RATE nor delay=TIME", key);
	ret = wf_config_set(&config, is_rate ? "rate" : "link-delay", word, err) ?:
		      wf_config_resolve(&config, &params, err);
	wf_config_uninit(&config);
	if (ret)
		return ret;
	if (is_rate)
		cable->rate_bps = params.rate_bps;
	else
		cable->delay_ps = params.link_delay_ps;
	return 0;
}

static int apply_one(struct wf_topo *topo, char *words, struct wf_error *err)
{
	uint32_t id;
	int ret = wf_cable_find(topo, strsep(&words, " \t"), &id, err);

	while (words && !ret) {
		char *word = strsep(&words, " \t");

		if (*word)
			ret = set_figure(wf_port_cable(topo, id), word, err);
	}
	return ret;
}

int wf_cables_apply(struct wf_topo *topo, const char *list,
		    struct wf_error *err)
{
	char *copy = strdup(list), *rest = copy;
	int ret = 0;

	if (!copy)
		return wf_no_memory(err);
	while (rest && !ret) {
		char *item = wf_trim(strsep(&rest, ","));

		if (*item)
			ret = apply_one(topo, item, err);
	}
	free(copy);
	return ret;
}
