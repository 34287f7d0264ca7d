// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "tools/fabctl/command.h"
#include "tools/fabctl/output.h"
#include "tools/fabctl/save.h"

void print_json(json_t *value, FILE *out)
{
	json_dumpf(must_have(value), out,
		   JSON_INDENT(2) | JSON_REAL_PRECISION(15));
	fputc('\n', out);
	json_decref(value);
}

json_t *json_user_text(const char *text)
{
	struct draft draft;
	json_t *string;

	wf_write_utf8(text, draft_open(&draft));
	string = json_string(draft_close(&draft));
	free(draft.text);
	return string;
}

json_t *json_ns(double time_ps)
{
	return json_real(time_ps / WF_PS_PER_NS);
}

json_t *json_node_name(const struct wf_topo *topo, uint32_t node)
{
	return json_string(wf_node_name(topo, node).s);
}

const char *json_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

double json_number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

struct wf_text show_json_ns(const json_t *object, const char *key)
{
	return wf_show_time(json_number(object, key) * WF_PS_PER_NS);
}

const char *styled(FILE *out, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[m",   [STYLE_BOLD] = "\033[1m",
		[STYLE_GOOD] = "\033[32m",  [STYLE_DOUBT] = "\033[33m",
		[STYLE_BAD] = "\033[1;31m",
	};
	int saved_errno = errno;
	bool wanted = !*(getenv("NO_COLOR") ?: "") &&
		      strcmp(getenv("TERM") ?: "dumb", "dumb") != 0 &&
		      isatty(fileno(out));

	/* The message that is being styled may have a %m. */
	errno = saved_errno;
	return wanted ? codes[style] : "";
}

void print_field(FILE *out, const char *label, const char *fmt, ...)
{
	va_list args;

	fprintf(out, "  %-15s ", label);
	va_start(args, fmt);
	vfprintf(out, fmt, args);
	va_end(args);
	fputc('\n', out);
}

static void add_to_json(void *object, const char *key, const char *value)
{
	json_object_set_new(object, key, json_user_text(value));
}

json_t *json_config(const struct wf_config *config,
		    const struct wf_params *params)
{
	json_t *object = json_object();

	wf_config_for_each(config, params, add_to_json, object);
	return object;
}
