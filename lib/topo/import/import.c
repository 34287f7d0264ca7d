// SPDX-License-Identifier: MIT
/* The table of file formats, and the way from a file to a topology. */
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "topo/import/import.h"
#include "topo/import/steps.h"

/* A format is told from this much of what follows the opening comments. */
#define HEAD_BYTES (128U << 10)

#define START "^[ \t]*"
#define GAP "[ \t]+"
#define PLAIN_IBNETDISCOVER "give the output of ibnetdiscover without options"

/* A file is of the format whose telltale line comes first, or an edge list. */
static const struct format {
	const char *name;
	const char *telltale;
	int (*read)(struct wf_draft *draft, struct wf_error *err);
	const char *instead; /* for a format that is known but not read */
} formats[] = {
	{ "edge list", NULL, wf_read_edges, NULL },
	{ "ibnetdiscover",
	  START "((switch|ca|hca|rt)" GAP "[0-9]+[ \t]*\"|"
		"(vendid|switchguid|caguid)[ \t]*=|\\[[0-9]+\\][^\"]*\")",
	  wf_read_infiniband, NULL },
	{ "Slurm",
	  "^([^#]*[ \t])?(switch|block|ring)name[ \t]*=", wf_read_slurm, NULL },
	{ "anynet",
	  START "(router|node)" GAP "[0-9]+" GAP "(router|node)" GAP "[0-9]",
	  wf_read_anynet, NULL },
	{ "DOT",
	  "^([^#]*\\*/)?[ \t]*(strict" GAP ")?(di)?graph\\b"
	  "(.*\\{|.*\n[[:space:]]*\\{)",
	  wf_read_dot, NULL },
	{ "SimGrid", START "<([?!]|(platform|zone|as|cluster)\\b)",
	  wf_read_simgrid, NULL },
	{ "the output of 'ibnetdiscover -p'",
	  START "(sw|ca|rt)" GAP "[0-9]+" GAP "[0-9]+" GAP "0x", NULL,
	  PLAIN_IBNETDISCOVER },
	{ "a list of InfiniBand nodes without their cables",
	  START "(switch|ca|router)[ \t]*: 0x[0-9a-f]+ ports", NULL,
	  PLAIN_IBNETDISCOVER },
	{ "the output of iblinkinfo", "^[^#]*\\] ==\\(", NULL,
	  PLAIN_IBNETDISCOVER },
	{ "Slurm's topology.yaml", START "- topology:", NULL,
	  "for a tree give the output of 'scontrol show topology', and for torus3d use -t torus:XxYxZ" },
};

static const char *skip_comments(const char *text)
{
	for (;;) {
		text += strspn(text, " \t\n");
		if (*text == '#' || !strncmp(text, "//", 2))
			text = strchrnul(text, '\n');
		else
			return text;
	}
}

static int recognise(struct wf_draft *draft, const struct format **format,
		     struct wf_error *err)
{
	const char *head = skip_comments(draft->text), *c;
	regoff_t len = strnlen(head, HEAD_BYTES), first = len;
	size_t i;

	*format = &formats[0];
	for (i = 1; i < ARRAY_SIZE(formats); i++) {
		regmatch_t match = { 0, len };
		regex_t telltale;

		if (regcomp(&telltale, formats[i].telltale,
			    REG_EXTENDED | REG_ICASE | REG_NEWLINE))
			return wf_no_memory(err);
		if (!regexec(&telltale, head, 1, &match, REG_STARTEND) &&
		    match.rm_so < first) {
			first = match.rm_so;
			*format = &formats[i];
		}
		regfree(&telltale);
	}
	if ((*format)->read)
		return 0;
	for (draft->line = 1, c = draft->text; c < head + first; c++)
		draft->line += *c == '\n';
	return wf_fail(err, EINVAL, "this is %s; %s", (*format)->name,
		       (*format)->instead);
}

/* Text that was pasted from a web page has these for its blanks. */
static void replace_no_break_spaces(char *text)
{
	while ((text = strstr(text, "\u00a0")))
		text[0] = text[1] = ' ';
}

static int read_draft(struct wf_draft *draft, struct wf_error *err)
{
	const struct format *format;
	int ret;

	replace_no_break_spaces(draft->text);
	ret = recognise(draft, &format, err);
	if (ret)
		return ret;
	draft->format = format->name;
	if (draft->options->uplinks && format->read != wf_read_slurm)
		return wf_fail(
			err, EINVAL,
			"uplinks is only for Slurm's files; this one (%s) lists every cable",
			format->name);
	return format->read(draft, err);
}

static int finish(struct wf_draft *draft, struct wf_topo *topo,
		  struct wf_error *err)
{
	int ret;

	ret = wf_draft_settle_roles(draft, err);
	ret = ret ?: wf_draft_prune(draft, err);
	ret = ret ?: wf_draft_settle_names(draft, err);
	ret = ret ?: wf_draft_build(draft, topo, err);
	return ret ?: wf_draft_report_islands(draft, topo, err);
}

static int locate(const struct wf_draft *draft, int ret, struct wf_error *err)
{
	if (ret)
		wf_error_prefix(err, draft->line ? "%s:%u" : "%s", draft->path,
				draft->line);
	return ret;
}

int wf_topo_import(struct wf_topo *topo, const char *path,
		   const struct wf_topo_options *options,
		   const struct wf_params *params, struct wf_error *err)
{
	struct wf_draft draft = {
		.path = path,
		.options = options,
		.params = params,
	};
	size_t warnings_len;
	int ret;

	topo->kind = &wf_imported;
	draft.warnings = open_memstream(&topo->warnings, &warnings_len);
	if (!draft.warnings)
		return wf_no_memory(err);
	ret = wf_text_read(path, &draft.text, err);
	ret = ret ?: locate(&draft, read_draft(&draft, err), err);
	ret = ret ?: wf_draft_map_hosts(&draft, err);
	ret = ret ?: locate(&draft, finish(&draft, topo, err), err);
	topo->format = draft.format;
	topo->preset = draft.preset;

	wf_draft_end_warnings(&draft);
	if (fclose(draft.warnings))
		ret = wf_no_memory(err);
	if (ret || !warnings_len) {
		free(topo->warnings);
		topo->warnings = NULL;
	}
	wf_draft_uninit(&draft);
	return ret;
}

/* Hosts that are far apart by name tend to be so by cable. */
static uint32_t imported_worst_case(const struct wf_topo *topo, uint32_t host)
{
	return (host + topo->nr_hosts / 2) % topo->nr_hosts;
}

const struct wf_topo_kind wf_imported = {
	.name = "imported",
	.example = "fabric.topo",
	.worst_case = imported_worst_case,
};
