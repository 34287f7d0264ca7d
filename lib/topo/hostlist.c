// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "topo/hostlist.h"

/* A name, or FIRST-LAST; names can have hyphens of their own. */
static int find_range(const struct wf_topo *topo, char *text, uint32_t *first,
		      uint32_t *last, struct wf_error *err)
{
	int ret = wf_host_find(topo, text, first, err);
	struct wf_error ignored;
	char *hyphen = text;

	*last = *first;
	while (ret && (hyphen = strchr(hyphen, '-'))) {
		*hyphen = '\0';
		if (!wf_host_find(topo, text, first, &ignored) &&
		    !wf_host_find(topo, hyphen + 1, last, &ignored) &&
		    *first <= *last)
			ret = 0;
		*hyphen++ = '-';
	}
	return ret;
}

int wf_hosts_parse(const struct wf_topo *topo, const char *list,
		   uint32_t *hosts, uint32_t room, struct wf_error *err)
{
	char *copy = strdup(list), *rest = copy;
	uint32_t count = 0, first, last;
	int ret = 0;

	if (!copy)
		return wf_no_memory(err);
	while (rest && !ret) {
		ret = find_range(topo, wf_trim(strsep(&rest, ",")), &first,
				 &last, err);
		if (!ret && last - first >= room - count)
			ret = wf_fail(err, EINVAL,
				      "more than the limit of %u hosts", room);
		while (!ret && first <= last)
			hosts[count++] = first++;
	}
	free(copy);
	return ret ?: (int)count;
}
