// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/site.h"
#include "live/socket.h"

#define SETUP "setup.json"

const char *const wf_via_names[] = {
	[WF_VIA_AUTO] = "auto",
	[WF_VIA_MODULE] = "module",
	[WF_VIA_TAP] = "tap",
	[WF_VIA_VIRTUAL] = "virtual",
	NULL,
};

int wf_site_save(const struct wf_site *site, struct wf_error *err)
{
	json_t *setup;
	char *text;
	int ret;

	setup = json_pack("{ss ss ss si sb sb sf sf sf}", "name", site->name,
			  "topology", site->topology, "via",
			  wf_via_names[site->via], "hosts", site->nr_hosts,
			  "pinned", site->pinned, "pace_chosen",
			  site->pace_chosen, "slowdown", site->pace.slowdown,
			  "floor_ns", site->pace.floor_ns, "capacity_bps",
			  site->pace.capacity_bps);
	if (site->has_group)
		json_object_set_new(setup, "group", json_integer(site->group));
	text = json_dumps(setup, JSON_INDENT(2));
	json_decref(setup);
	if (!text)
		return wf_fail(err, EINVAL, "the topology's name is not UTF-8");
	ret = wf_file_replace(wf_site_path(site, SETUP).s, text, err);
	free(text);
	return ret;
}

int wf_site_load(struct wf_site *site, const char *dir, struct wf_error *err)
{
	const char *name, *topology, *via;
	int pinned, pace_chosen, ret = 0;
	json_error_t cause;
	json_t *setup;

	*site = (struct wf_site){ .dir = wf_path("%s", dir) };
	setup = json_load_file(wf_site_path(site, SETUP).s, 0, &cause);
	if (!setup)
		return wf_fail(err, ENOENT, "%s", cause.text);
	if (json_unpack_ex(setup, &cause, 0, "{ss ss ss si sb sb sF sF sF}",
			   "name", &name, "topology", &topology, "via", &via,
			   "hosts", &site->nr_hosts, "pinned", &pinned,
			   "pace_chosen", &pace_chosen, "slowdown",
			   &site->pace.slowdown, "floor_ns",
			   &site->pace.floor_ns, "capacity_bps",
			   &site->pace.capacity_bps)) {
		ret = wf_fail(err, EIO, "%s/" SETUP ": %s", dir, cause.text);
	} else {
		snprintf(site->name, sizeof(site->name), "%s", name);
		snprintf(site->topology, sizeof(site->topology), "%s",
			 topology);
		while (wf_via_names[site->via + 1] &&
		       strcmp(via, wf_via_names[site->via]) != 0)
			site->via++;
		site->pinned = pinned;
		site->pace_chosen = pace_chosen;
		site->has_group = json_object_get(setup, "group");
		site->group =
			json_integer_value(json_object_get(setup, "group"));
	}
	json_decref(setup);
	return ret;
}

int wf_site_fabric(const struct wf_site *site, struct wf_fabric **fabric,
		   struct wf_error *err)
{
	struct wf_path path = wf_site_path(site, WF_SITE_CONFIG);
	struct wf_config config = {};
	int ret;

	ret = wf_config_load(&config, path.s, err) ?:
		      wf_fabric_new_unrouted(fabric, &config, err);
	wf_config_uninit(&config);
	return ret;
}

int wf_site_listen(const struct wf_site *site, const char *file,
		   struct wf_error *err)
{
	int fd = wf_socket_open(site->dir.s, file, true, err);
	struct wf_path path = wf_site_path(site, file);

	if (fd < 0 || !site->has_group ||
	    (!chown(path.s, -1, site->group) && !chmod(path.s, 0660)))
		return fd;
	wf_error_set(err, "cannot give %s to its group: %m", path.s);
	close(fd);
	return -EIO;
}

/* An open file description lock can be tested without being taken. */
int wf_site_lock(const struct wf_site *site, bool wait, struct wf_error *err)
{
	struct wf_path path = wf_site_path(site, WF_SITE_LOCK);
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open(path.s, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		return wf_fail(err, EIO, "cannot open %s: %m", path.s);
	if (!fcntl(fd, wait ? F_OFD_SETLKW : F_OFD_SETLK, &lock))
		return fd;
	close(fd);
	return wf_fail(err, EBUSY, "fabric '%s' already has a daemon",
		       site->name);
}

bool wf_site_has_daemon(const struct wf_site *site)
{
	struct flock lock = { .l_type = F_WRLCK };
	bool member = wf_site_as_member(site), held;
	struct wf_error ignored;
	int fd;

	fd = member ? wf_socket_open(site->dir.s, WF_SITE_CONTROL, false,
				     &ignored) :
		      open(wf_site_path(site, WF_SITE_LOCK).s,
			   O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	held = member ||
	       (!fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK);
	close(fd);
	return held;
}
