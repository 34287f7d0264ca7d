// SPDX-License-Identifier: MIT
/* Text that we write comes back from each format's own parser as text. */
#include <cgraph.h>
#include <csv.h>
#include <expat.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/random.h"
#include "engine_rig.h"

#define TRIALS 3000
#define MOST_PIECES 8
#define REPLACEMENT "\xef\xbf\xbd"

struct text {
	char s[1024];
};

static struct text written(void (*write)(const char *text, FILE *out),
			   const char *text)
{
	struct text result = {};
	FILE *out = fmemopen(result.s, sizeof(result.s), "w");

	write(text, out);
	assert_int_equal(fclose(out), 0);
	return result;
}

static void append(struct text *text, const char *more, size_t len)
{
	size_t used = strlen(text->s);

	snprintf(text->s + used, sizeof(text->s) - used, "%.*s", (int)len,
		 more);
}

static struct text random_text(struct wf_random *rng)
{
	static const char *const pieces[] = {
		"<b>",
		"&amp;",
		"]]>",
		"\"",
		"'",
		"\\",
		"\\N",
		",",
		";",
		"=1+1",
		"+",
		"-",
		"@",
		" ",
		"\t",
		"\r",
		"\n",
		"\x01",
		"a",
		"\xc3\xa9",
		"\xf0\x9f\x90\x9b",
		"\xe9",
		"\x80",
		"\xc0\xbc",
		"\xe2\x82",
		"\xed\xa0\x80",
		"\xef\xbf\xbf",
		"\xf4\x90\x80\x80",
	};
	uint32_t count = 1 + wf_random_below(rng, MOST_PIECES);
	struct text text = {};

	while (count--) {
		const char *piece =
			pieces[wf_random_below(rng, ARRAY_SIZE(pieces))];
		char byte = (char)(1 + wf_random_below(rng, 255));

		if (wf_random_below(rng, 4))
			append(&text, piece, strlen(piece));
		else
			append(&text, &byte, 1);
	}
	return text;
}

static struct text without_controls(struct text text)
{
	char *c;

	for (c = text.s; *c; c++)
		if ((unsigned char)*c < ' ')
			*c = ' ';
	return text;
}

static void examples(void **state)
{
	assert_string_equal(written(wf_write_utf8, "caf\xc3\xa9 caf\xe9").s,
			    "caf\xc3\xa9 caf" REPLACEMENT);
	assert_string_equal(written(wf_write_xml, "<a b='c'>&").s,
			    "&#60;a b=&#39;c&#39;&#62;&#38;");
	assert_string_equal(written(wf_write_csv, "").s, "\"\"");
	assert_string_equal(written(wf_write_csv, "a \"b\",c").s,
			    "\"a \"\"b\"\",c\"");
	assert_string_equal(written(wf_write_csv, " =A1").s, "\"' =A1\"");
	assert_string_equal(written(wf_write_dot, "a\"b\\").s,
			    "\"a\\\"b\\\\\"");
}

static void json_takes_any_text(void **state)
{
	struct wf_random rng = { 1 };
	int trial;

	for (trial = 0; trial < TRIALS; trial++) {
		struct text text = random_text(&rng);
		json_t *before = json_string(text.s);
		json_t *after = json_string(written(wf_write_utf8, text.s).s);

		assert_non_null(after);
		if (before && !strstr(text.s, "\xef\xbf"))
			assert_true(json_equal(before, after));
		json_decref(before);
		json_decref(after);
	}
}

static void take_element(void *text, const char *name, const char **attributes)
{
	assert_string_equal(name, "a");
	for (; *attributes; attributes += 2)
		append(text, attributes[1], strlen(attributes[1]));
}

static void take_content(void *text, const char *more, int len)
{
	append(text, more, len);
}

static void xml_keeps_text_as_text(void **state)
{
	struct wf_random rng = { 2 };
	int trial, i;

	for (trial = 0; trial < TRIALS; trial++) {
		struct text text = random_text(&rng), got = {}, expected = {};
		struct text xml = written(wf_write_xml, text.s);
		XML_Parser parser = XML_ParserCreate("UTF-8");
		char document[4 * sizeof(xml.s)];
		int len = snprintf(document, sizeof(document),
				   "<a b='%s' c=\"%s\">%s</a>", xml.s, xml.s,
				   xml.s);

		XML_SetUserData(parser, &got);
		XML_SetStartElementHandler(parser, take_element);
		XML_SetCharacterDataHandler(parser, take_content);
		assert_int_equal(XML_Parse(parser, document, len, true),
				 XML_STATUS_OK);
		text = without_controls(written(wf_write_utf8, text.s));
		for (i = 0; i < 3; i++)
			append(&expected, text.s, strlen(text.s));
		assert_string_equal(got.s, expected.s);
		XML_ParserFree(parser);
	}
}

static void take_cell(void *cell, size_t len, void *text)
{
	assert_string_equal(((struct text *)text)->s, "");
	append(text, cell, len);
}

static void csv_has_one_cell_and_no_formula(void **state)
{
	struct wf_random rng = { 3 };
	int trial;

	for (trial = 0; trial < TRIALS; trial++) {
		struct text text = random_text(&rng), got = {};
		struct text csv = written(wf_write_csv, text.s);
		struct csv_parser parser;

		csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
		assert_int_equal(csv_parse(&parser, csv.s, strlen(csv.s),
					   take_cell, NULL, &got),
				 strlen(csv.s));
		assert_int_equal(csv_fini(&parser, take_cell, NULL, &got), 0);
		csv_free(&parser);
		assert_int_equal(
			strspn(got.s + strspn(got.s, " \t\r\n"), "=+-@"), 0);
		assert_string_equal(got.s + (got.s[0] == '\'' &&
					     text.s[0] != '\''),
				    written(wf_write_utf8, text.s).s);
	}
}

static void dot_has_one_name(void **state)
{
	struct wf_random rng = { 4 };
	int trial;

	for (trial = 0; trial < TRIALS; trial++) {
		struct text text = random_text(&rng);
		char document[2 * sizeof(text.s)];
		Agraph_t *graph;

		snprintf(document, sizeof(document), "graph { %s -- other }",
			 written(wf_write_dot, text.s).s);
		graph = agmemread(document);
		assert_non_null(graph);
		assert_int_equal(agnnodes(graph), 2);
		assert_int_equal(agnedges(graph), 1);
		/* Graphviz keeps both backslashes, and renames what starts with %. */
		if (!strchr(text.s, '\\') && text.s[0] != '%')
			assert_string_equal(
				agnameof(agfstnode(graph)),
				without_controls(written(wf_write_utf8, text.s))
					.s);
		agclose(graph);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(examples),
		cmocka_unit_test(json_takes_any_text),
		cmocka_unit_test(xml_keeps_text_as_text),
		cmocka_unit_test(csv_has_one_cell_and_no_formula),
		cmocka_unit_test(dot_has_one_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
