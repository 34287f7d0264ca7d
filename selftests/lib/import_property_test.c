// SPDX-License-Identifier: MIT
/* What holds of every file: seeded fabrics go out through export and come back. */
#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/util.h"
#include "import_rig.h"
#include "topo/export/export.h"

#define NR_SEEDS 40U
#define MAX_LINES 200U

typedef int writer(struct wf_export *export, struct wf_error *err);

static char *export_text(const struct wf_topo *topo, writer *write,
			 struct wf_error *err)
{
	struct wf_params params = import_params();
	char *text;
	size_t len;
	struct wf_export export = {
		.topo = topo,
		.params = &params,
		.out = open_memstream(&text, &len),
	};
	int ret = write(&export, err);

	fclose(export.out);
	if (!ret)
		return text;
	assert_int_equal(ret, -EINVAL);
	free(text);
	return NULL;
}

/* An edge list. A tree is one that every format can hold. */
static char *random_edges(struct wf_random *rng, bool tree)
{
	static const char *const rates[] = { "", "50Gbit", "54.545Gbit",
					     "400Gbit" };
	uint32_t nr_leaves = 1 + wf_random_below(rng, 5), i, leaf;
	char *text;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	for (i = 0; i < nr_leaves + 8; i++) {
		leaf = i < nr_leaves ? i : wf_random_below(rng, nr_leaves);
		fprintf(out, "n%0*u leaf%u\n", (int)wf_random_below(rng, 4),
			95 + i, leaf);
		if (i < nr_leaves)
			fprintf(out, "leaf%u spine%u\n", i,
				wf_random_below(rng, 2));
		if (!tree)
			fprintf(out, "%s%u leaf%u:%u %s\n",
				i % 2 ? "leaf" : "gpu", i % 2 ? leaf : i % 3,
				nr_leaves, 3 * i + 1,
				rates[wf_random_below(rng, ARRAY_SIZE(rates))]);
	}
	fclose(out);
	return text;
}

static struct wf_topo *random_fabric(struct wf_random *rng, bool tree)
{
	char *text = random_edges(rng, tree);
	struct wf_topo *topo = must_import(TEXT(text));

	free(text);
	return topo;
}

static void expect_same(const struct wf_topo *topo, char *text)
{
	struct wf_topo *copy = must_import(TEXT(text));
	char *expected = describe_cables(topo), *actual = describe_cables(copy);

	if (strcasecmp(actual, expected) != 0)
		fail_msg("%s\nis not\n%s\nfrom:\n%s", actual, expected, text);
	free(actual);
	free(expected);
	wf_topo_del(copy);
	free(text);
}

/* The same file, as another person or editor would have saved it. */
static char *restyle(const char *text, struct wf_random *rng)
{
	static const char *const line_ends[] = { "\r\n", "\r", " \n\n",
						 "\n# note\n", "\n\t" };
	bool upper = wf_random_below(rng, 2);
	char *styled;
	size_t len;
	FILE *out = open_memstream(&styled, &len);

	if (wf_random_below(rng, 2))
		fputs("\xef\xbb\xbf", out);
	for (; *text; text++) {
		if (*text == '\n')
			fputs(line_ends[wf_random_below(rng,
							ARRAY_SIZE(line_ends))],
			      out);
		else if (isblank((unsigned char)*text))
			fputs(wf_random_below(rng, 2) ? "\t" : "   ", out);
		else
			fputc(upper ? toupper((unsigned char)*text) : *text,
			      out);
	}
	fclose(out);
	return styled;
}

static char *shuffle_lines(char *text, struct wf_random *rng)
{
	char *lines[MAX_LINES], *rest = text, *shuffled;
	uint32_t count = 0, i;
	size_t len;
	FILE *out = open_memstream(&shuffled, &len);

	while (rest && count < MAX_LINES)
		lines[count++] = strsep(&rest, "\n");
	for (; count; lines[i] = lines[--count]) {
		i = wf_random_below(rng, count);
		fprintf(out, "%s\n", lines[i]);
	}
	fclose(out);
	free(text);
	return shuffled;
}

static void exports_read_back_in_any_style(void **state)
{
	static writer *const writers[] = { wf_export_dot, wf_export_ibsim,
					   wf_export_slurm };
	struct wf_error err;
	uint32_t seed, i;

	for (seed = 0; seed < NR_SEEDS; seed++) {
		struct wf_random rng = { seed };
		bool tree = seed % 2;
		struct wf_topo *topo = random_fabric(&rng, tree);

		for (i = 0; i < ARRAY_SIZE(writers); i++) {
			char *text = export_text(topo, writers[i], &err);

			assert_int_equal(!!text,
					 tree || writers[i] != wf_export_slurm);
			if (!text)
				continue;
			expect_same(topo, restyle(text, &rng));
			expect_same(topo, text);
		}
		wf_topo_del(topo);
	}
}

static void the_order_of_lines_does_not_matter(void **state)
{
	struct wf_error err;
	uint32_t seed;

	for (seed = 0; seed < NR_SEEDS; seed++) {
		struct wf_random rng = { seed };
		char *text = random_edges(&rng, seed % 2);
		struct wf_topo *topo = must_import(TEXT(text));

		expect_same(topo, restyle(text, &rng));
		expect_same(topo, shuffle_lines(text, &rng));
		if (seed % 2)
			expect_same(topo,
				    shuffle_lines(export_text(topo,
							      wf_export_slurm,
							      &err),
						  &rng));
		wf_topo_del(topo);
	}
}

static void expect_sound(const struct wf_topo *topo)
{
	struct wf_error err;
	uint32_t node, found, id;

	assert_true(topo->nr_hosts);
	for (node = 0; node < wf_nr_nodes(topo); node++) {
		json_t *name = json_string(topo->names[node]);

		assert_non_null(name);
		json_decref(name);
		assert_null(strpbrk(topo->names[node], " \t,;:#\"'\\/=$"));
		assert_int_equal(
			wf_node_find(topo, topo->names[node], &found, &err), 0);
		assert_int_equal(found, node);
		assert_true(wf_node_is_live(topo, node));
		wf_for_each_port(topo, node, id) {
			assert_int_not_equal(wf_peer_node(topo, id), node);
			assert_false(wf_is_host(
				topo, max(node, wf_peer_node(topo, id))));
			assert_true(id == topo->first_port[node] ||
				    wf_port_number(topo, id) >
					    wf_port_number(topo, id - 1));
		}
	}
}

static void damage_gives_a_sound_fabric_or_an_error(void **state)
{
	static writer *const writers[] = { wf_export_dot, wf_export_ibsim,
					   wf_export_slurm };
	static const char marks[] = "\"[]#=:,-\n 09x\\\xff";
	struct wf_topo *topo, *damaged;
	struct wf_error err;
	uint32_t seed, i;

	for (seed = 0; seed < 10 * NR_SEEDS; seed++) {
		struct wf_random rng = { seed };
		char *text;

		topo = random_fabric(&rng, true);
		text = seed % 4 < ARRAY_SIZE(writers) ?
			       export_text(topo, writers[seed % 4], &err) :
			       random_edges(&rng, false);
		for (i = 0; i < 2 && *text; i++)
			text[wf_random_below(&rng, strlen(text))] =
				marks[wf_random_below(&rng, sizeof(marks))];
		if (try_import(&damaged, TEXT(text), &err))
			expect_match(err.text, "FILE*: ?*");
		else
			expect_sound(damaged);
		wf_topo_del(damaged);
		wf_topo_del(topo);
		free(text);
	}
}

static void what_a_format_cannot_say_is_refused(void **state)
{
	static const struct {
		const char *text;
		writer *write;
		const char *pattern;
	} cases[] = {
		{ "h0 s0\nh1 s1\ns0 s1", wf_export_slurm,
		  "*only trees*s0 and s1*" },
		{ "h0 s0\nh0 s0", wf_export_slurm, "*h0 has 2 to s0 where 1*" },
		{ "h0 s0\nh1 s1\ns0 s2\ns1 s2\ns1 s2", wf_export_slurm,
		  "*s1 has 2 to s2*" },
		{ "h0 s0\nh1 s0 1Gbit", wf_export_slurm,
		  "*no rates*h1:1 has 1Gbit*" },
		{ "h0 s0\nh1 s0 1Gbit", wf_export_ibsim,
		  "*only InfiniBand's rates*" },
		{ "h0 s0\nh1 s0 1ns", wf_export_ibsim,
		  "*no delays*h1:1 has 1ns*" },
		{ "h0 s0:256", wf_export_ibsim, "*ports up to 255*" },
	};
	struct wf_error err;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct wf_topo *topo = must_import(TEXT(cases[i].text));
		char *text = export_text(topo, cases[i].write, &err);

		assert_null(text);
		free(text);
		expect_match(err.text, cases[i].pattern);
		expect_same(topo, export_text(topo, wf_export_dot, &err));
		wf_topo_del(topo);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(exports_read_back_in_any_style),
		cmocka_unit_test(the_order_of_lines_does_not_matter),
		cmocka_unit_test(damage_gives_a_sound_fabric_or_an_error),
		cmocka_unit_test(what_a_format_cannot_say_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
