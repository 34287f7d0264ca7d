// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/fabctl/live/standing.h"

#define NAME_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static struct wf_path runtime_dir(void)
{
	const char *own = getenv("XDG_RUNTIME_DIR");
	struct wf_path dir;
	struct stat stat;

	if (!geteuid())
		dir = wf_path("/run/wormfab");
	else if (own && own[0] == '/' && !access(own, W_OK))
		dir = wf_path("%s/wormfab", own);
	else
		dir = wf_path("/tmp/wormfab-%u", geteuid());
	/* In /tmp, someone else could have made it first. */
	if (!lstat(dir.s, &stat) &&
	    (!S_ISDIR(stat.st_mode) || stat.st_uid != geteuid()))
		die(EXIT_FAILURE, "%s is not a directory of yours", dir.s);
	return dir;
}

struct wf_path standing_dir(const char *name)
{
	if (!isalnum((unsigned char)name[0]) ||
	    strlen(name) > WF_MAX_NAME_LEN ||
	    name[strspn(name, NAME_CHARACTERS)])
		die(EXIT_USAGE,
		    "'%s' is not a fabric's name; use up to %u letters, digits, '_', '-' and '.', starting with a letter or digit",
		    name, WF_MAX_NAME_LEN);
	return wf_path("%s/%s", runtime_dir().s, name);
}

void standing_lock(void)
{
	static int fd = -1;

	if (fd >= 0)
		return;
	mkdir(runtime_dir().s, 0700);
	fd = open(runtime_dir().s, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || flock(fd, LOCK_EX))
		die(EXIT_FAILURE, "cannot use %s: %m", runtime_dir().s);
}

/* A daemon makes its socket last, so that marks a fabric that came up whole. */
bool standing_load(struct wf_site *site, const char *name)
{
	struct wf_error err;
	int ret = wf_site_load(site, standing_dir(name).s, &err);

	if (ret != -ENOENT)
		must(ret, &err);
	return !ret && !access(wf_site_path(site, WF_SITE_CONTROL).s, F_OK);
}

json_t *standing_names(void)
{
	json_t *names = json_array();
	struct dirent **entries;
	struct wf_site site;
	int count = scandir(runtime_dir().s, &entries, NULL, alphasort), i;

	for (i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (name[0] != '.' && standing_load(&site, name))
			json_array_append_new(names, json_string(name));
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
	return names;
}

void standing_find(struct wf_site *site, const char *name)
{
	struct wf_error list = {};
	json_t *names, *other;
	size_t i;

	if (standing_load(site, name))
		return;
	names = standing_names();
	json_array_foreach(names, i, other)
		wf_error_append(&list, " %s", json_string_value(other));
	json_decref(names);
	die(EXIT_FAILURE, "no fabric '%s'; %s%s", name,
	    list.text[0] ? "there are:" : "'fabctl up' makes one", list.text);
}

void standing_choose(struct wf_site *site, const char *name)
{
	json_t *names = standing_names();

	if (!name && json_array_size(names) != 1)
		die(EXIT_USAGE,
		    "there are %zu standing fabrics; name one with --fabric",
		    json_array_size(names));
	standing_find(site,
		      name ?: json_string_value(json_array_get(names, 0)));
	json_decref(names);
}

void standing_revive(const struct wf_site *site)
{
	struct wf_error err;

	if (wf_site_has_daemon(site))
		return;
	must(site_start_daemon(site, true, &err), &err);
	notice("fabric '%s' had no daemon; started a new one", site->name);
}

void standing_change(const struct wf_site *site, const struct wf_config *config,
		     const struct wf_params *params)
{
	char *text = config_text(config, params);

	standing_revive(site);
	json_decref(site_call(site, json_pack("{ss ss}", "op", "change",
					      "config", text)));
	free(text);
}

struct wf_fabric *standing_fabric(const struct wf_site *site)
{
	struct wf_fabric *fabric;
	struct wf_error err;

	must(wf_site_fabric(site, &fabric, &err), &err);
	return fabric;
}

struct wf_fabric *standing_fabric_as_programmed(const struct wf_site *site)
{
	struct wf_fabric *fabric = standing_fabric(site);
	struct wf_module *module;
	struct wf_error err;

	if (site->via != WF_VIA_MODULE)
		return fabric;
	module = site_module(site);
	wf_table_del(fabric->routing->table);
	must(wf_module_table_get(module, site->name, fabric->topo,
				 &fabric->routing->table, NULL, &err),
	     &err);
	wf_module_close(module);
	return fabric;
}

bool standing_from_args(struct wf_site *site, const struct args *args)
{
	const char *name = arg_text(args, "fabric");
	const struct opt *other = arg_first_config(args);

	if (name && other)
		die(EXIT_USAGE,
		    "--%s cannot go with --fabric; give it to 'fabctl up'",
		    other->name);
	if (name)
		standing_find(site, name);
	return name;
}
