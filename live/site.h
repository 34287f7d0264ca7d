/* SPDX-License-Identifier: MIT */
#ifndef WF_SITE_H
#define WF_SITE_H

#include <stdbool.h>
#include <unistd.h>

#include "config/fabric.h"
#include "live/files.h"

/*
 * A site is the directory of a live fabric, and all that fabctl, fabd and the
 * ranks need in order to find it:
 *
 *	fabric.ini	the configuration, with every change made since
 *	setup.json	struct wf_site
 *	lock		locked for as long as a daemon serves the fabric
 *	control		that daemon's socket
 *	hosts		the fabric's /etc/hosts
 *	ns/		its namespaces; see live/namespace.h
 *	door/		how a group's members enter those; see live/door.h
 *
 * The directory's mode keeps others out. Its group, if it has one, may read the
 * files, but not the lock, which a reader could hold against the owner.
 */
#define WF_SITE_UMASK 022
#define WF_SITE_CONFIG "fabric.ini"
#define WF_SITE_CONTROL "control"
#define WF_SITE_HOSTS "hosts"
#define WF_SITE_LOCK "lock"

#define WF_MAX_NAME_LEN 32
#define WF_MAX_SLOWDOWN 1e6

enum wf_via {
	WF_VIA_AUTO,
	WF_VIA_MODULE,
	WF_VIA_TAP,
	WF_VIA_VIRTUAL,
};

extern const char *const wf_via_names[]; /* ends with NULL */

/* Whether hosts are network namespaces, which exchange frames in wall time. */
static inline bool wf_via_has_hosts(enum wf_via via)
{
	return via == WF_VIA_MODULE || via == WF_VIA_TAP;
}

/* How model time maps to wall time. */
struct wf_pace {
	double slowdown;
	/* What the machine itself adds to a message's wall time, one way. */
	double floor_ns;
	/* The most that its cores can carry, in wall time. */
	double capacity_bps;
};

struct wf_site {
	struct wf_path dir;
	char name[WF_MAX_NAME_LEN + 1];
	char topology[128]; /* as the user gave it */
	enum wf_via via;
	uint32_t nr_hosts;
	/* Its namespaces are mounted, and so outlive its daemon. */
	bool pinned;
	/* The user chose the slowdown, so a job leaves it alone. */
	bool pace_chosen;
	struct wf_pace pace;
	/* Root has let this group's members use it. */
	bool has_group;
	gid_t group;
};

/* Whether this process uses root's site as a member of its group. */
static inline bool wf_site_as_member(const struct wf_site *site)
{
	return site->has_group && geteuid();
}

static inline struct wf_path wf_site_path(const struct wf_site *site,
					  const char *file)
{
	return wf_path("%s/%s", site->dir.s, file);
}

int wf_site_save(const struct wf_site *site, struct wf_error *err);
/* -ENOENT if @dir is no site. */
int wf_site_load(struct wf_site *site, const char *dir, struct wf_error *err);

/* Builds the fabric as it now is, without its routing. */
int wf_site_fabric(const struct wf_site *site, struct wf_fabric **fabric,
		   struct wf_error *err);

/* Returns a socket at @file in the site, for the owner and any group. */
int wf_site_listen(const struct wf_site *site, const char *file,
		   struct wf_error *err);

/* Returns a descriptor that holds the lock, or -EBUSY. */
int wf_site_lock(const struct wf_site *site, bool wait, struct wf_error *err);
bool wf_site_has_daemon(const struct wf_site *site);

#endif
