// SPDX-License-Identifier: MIT
/* Which host each rank runs on. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "live/address.h"
#include "tools/fabctl/fabric.h"
#include "tools/fabctl/run/run.h"
#include "topo/hostlist.h"

#define MAX_RANKS WF_MAX_LIVE_HOSTS
#define SLOTS "slots="

struct host_list {
	const struct wf_topo *topo;
	uint32_t hosts[MAX_RANKS];
	uint32_t count;
};

static int append(struct host_list *list, uint32_t host, struct wf_error *err)
{
	if (!wf_node_is_live(list->topo, host))
		return wf_fail(err, EINVAL, "%s is cut off by a failure",
			       wf_node_name(list->topo, host).s);
	if (list->count == MAX_RANKS)
		return wf_fail(err, EINVAL, "more than the limit of %u ranks",
			       MAX_RANKS);
	list->hosts[list->count++] = host;
	return 0;
}

static void list_hosts(struct host_list *list, const char *option)
{
	uint32_t named[MAX_RANKS], host;
	struct wf_error err;
	int count, i;

	if (!option) {
		for (host = 0; host < list->topo->nr_hosts; host++)
			if (wf_node_is_live(list->topo, host))
				must(append(list, host, &err), &err);
		return;
	}
	count = wf_hosts_parse(list->topo, option, named, MAX_RANKS, &err);
	for (i = 0; i < count; i++)
		if (append(list, named[i], &err))
			break;
	if (i != count)
		die(EXIT_USAGE, "--hosts: %s", err.text);
}

static bool is_number(const char *word)
{
	return !word[strspn(word, "0123456789")];
}

/* Above the first host there may be a title, but not a name that is mistyped. */
static bool is_map_line(void *ctx, const struct wf_line *line)
{
	const struct host_list *list = ctx;
	const char *word = line->words[0];
	struct wf_error ignored;
	uint32_t host;

	return !wf_host_find(list->topo, word, &host, &ignored) ||
	       strpbrk(word, "0123456789");
}

/* "RANK HOST" or "HOST RANK". */
static int take_pair(struct host_list *list, char *const *words,
		     struct wf_error *err)
{
	bool rank_first = is_number(words[0]);
	const char *rank = words[!rank_first];
	uint32_t host;

	if (strtoul(rank, NULL, 10) != list->count)
		return wf_fail(err, EINVAL, "rank %s, where rank %u is due",
			       rank, list->count);
	return wf_host_find(list->topo, words[rank_first], &host, err) ?:
		       append(list, host, err);
}

/* A pair, or hosts in order, each as HOST, HOST:SLOTS or HOST slots=SLOTS. */
static int take_map_line(void *ctx, const struct wf_line *line,
			 struct wf_error *err)
{
	struct host_list *list = ctx;
	char *const *words = line->words;
	unsigned int i = 0;
	int ret = 0;

	if (line->nr_words == 2 && !strchr(words[1], '=') &&
	    (is_number(words[0]) || is_number(words[1])))
		return take_pair(list, words, err);
	while (i < line->nr_words && !ret) {
		char *slots_text = line->words[i++];
		const char *name = strsep(&slots_text, ":");
		uint64_t slots = 1;
		uint32_t host;

		if (i < line->nr_words &&
		    !strncasecmp(line->words[i], SLOTS, strlen(SLOTS)))
			slots_text = line->words[i++] + strlen(SLOTS);
		ret = wf_host_find(list->topo, name, &host, err);
		if (!ret && slots_text)
			ret = wf_parse_count(slots_text, 1, MAX_RANKS, &slots,
					     err);
		while (!ret && slots--)
			ret = append(list, host, err);
	}
	return ret;
}

static void shuffle(struct host_list *list, uint64_t seed)
{
	struct wf_random rng = { seed };
	uint32_t i;

	for (i = list->count; i > 1; i--) {
		uint32_t other = wf_random_below(&rng, i),
			 host = list->hosts[other];

		list->hosts[other] = list->hosts[i - 1];
		list->hosts[i - 1] = host;
	}
}

static void choose_hosts(struct host_list *list, const struct wf_fabric *fabric,
			 const struct args *args)
{
	const char *map = arg_text(args, "map") ?: "linear";
	const char *hosts = arg_text(args, "hosts");
	bool random = !strcasecmp(map, "random");
	struct wf_error err;

	if (random || !strcasecmp(map, "linear"))
		list_hosts(list, hosts);
	else if (hosts)
		die(EXIT_USAGE, "--hosts cannot go with the file '%s' of --map",
		    map);
	else if (wf_lines_read(map, is_map_line, take_map_line, list, &err))
		die(EXIT_USAGE,
		    "--map takes linear, random or a file of hosts: %s",
		    err.text);
	if (random)
		shuffle(list, fabric->params.seed);
}

void place_ranks(struct placement *placement, const struct wf_fabric *fabric,
		 const struct args *args)
{
	uint32_t per_host = arg_count(args, "ranks-per-host", 1, MAX_RANKS, 1);
	struct host_list list = { .topo = fabric->topo };
	bool used[WF_MAX_LIVE_HOSTS] = {};
	uint32_t room, rank;

	choose_hosts(&list, fabric, args);
	room = list.count * per_host;
	placement->nr_ranks = arg_count(args, "ranks", 1, MAX_RANKS, room);
	if (!room || placement->nr_ranks > MAX_RANKS)
		die(EXIT_USAGE,
		    "%u ranks are not from 1 to the limit of %u; give -n", room,
		    MAX_RANKS);
	if (placement->nr_ranks > room)
		die(EXIT_USAGE,
		    "-n %u: there is room for %u ranks; use --ranks-per-host %u, or more hosts",
		    placement->nr_ranks, room,
		    (placement->nr_ranks - 1) / list.count + 1);

	placement->hosts =
		must_have(calloc(placement->nr_ranks, sizeof(uint32_t)));
	placement->nr_hosts = 0;
	for (rank = 0; rank < placement->nr_ranks; rank++) {
		uint32_t host = list.hosts[rank / per_host];

		placement->hosts[rank] = host;
		placement->nr_hosts += !used[host];
		used[host] = true;
	}
}
