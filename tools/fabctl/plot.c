// SPDX-License-Identifier: MIT
/* A sweep as SVG: latency, and accepted load, against offered load. */
#include <math.h>
#include <string.h>

#include "base/util.h"
#include "tools/fabctl/sweep.h"

#define WIDTH 960
#define PANEL_WIDTH 380
#define PANEL_HEIGHT 320
#define PANEL_TOP 44
#define LINE_HEIGHT 20
#define FOOTER_CHARS 150
/* Latency is shown up to this many times that of the slowest idle fabric. */
#define LATENCY_RANGE 4

/* Okabe and Ito's, which colour-blind readers can tell apart. */
static const char *const colours[] = { "#0072b2", "#d55e00", "#009e73",
				       "#cc79a7", "#e69f00", "#56b4e9",
				       "#000000" };
static const char *const dashes[] = { "none", "8 4", "2 3" };

struct axis {
	double step;
	double end;
};

struct panel {
	int left;
	struct axis x, y;
	const char *title;
	const char *y_label;
	double y_unit;
	bool latency;
};

static void print_text(const char *text, size_t len, FILE *out)
{
	for (; len && *text; len--, text++) {
		if (strchr("<>&", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc((unsigned char)*text < ' ' ? ' ' : *text, out);
	}
}

/* From 0 to a round number no less than @most, in about five steps. */
static struct axis make_axis(double most)
{
	double step;

	most = most > 0 ? most : 1;
	step = pow(10, floor(log10(most / 5)));
	step *= most > 35 * step ? 10 :
		most > 14 * step ? 5 :
		most > 7 * step	 ? 2 :
				   1;
	return (struct axis){ step, step * ceil(most / step - 1e-9) };
}

static double x_of(const struct panel *panel, double load)
{
	return panel->left + PANEL_WIDTH * load / panel->x.end;
}

static double y_of(const struct panel *panel, double value)
{
	return PANEL_TOP + PANEL_HEIGHT * (1 - value / panel->y.end);
}

static void draw_axes(const struct panel *p, FILE *out)
{
	int bottom = PANEL_TOP + PANEL_HEIGHT,
	    middle = p->left + PANEL_WIDTH / 2;
	long i;

	for (i = 0; i <= lround(p->x.end / p->x.step); i++) {
		double load = (double)i * p->x.step, x = x_of(p, load);

		fprintf(out,
			"<path d='M%.1f %dV%d' stroke='#e4e4e4'/><text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
			x, PANEL_TOP, bottom, x, bottom + 18, load);
	}
	for (i = 0; i <= lround(p->y.end / p->y.step); i++) {
		double value = (double)i * p->y.step, y = y_of(p, value);

		fprintf(out,
			"<path d='M%d %.1fh%d' stroke='#e4e4e4'/><text x='%d' y='%.1f' text-anchor='end'>%g</text>\n",
			p->left, y, PANEL_WIDTH, p->left - 8, y + 4,
			value / p->y_unit);
	}
	fprintf(out,
		"<path d='M%d %dV%dh%d' fill='none' stroke='#444'/>\n"
		"<text x='%d' y='%d' text-anchor='middle' font-size='15' font-weight='bold'>%s</text>\n"
		"<text x='%d' y='%d' text-anchor='middle'>offered load (fraction of a host's link rate)</text>\n"
		"<text transform='translate(%d %d) rotate(-90)' text-anchor='middle'>%s</text>\n",
		p->left, PANEL_TOP, bottom, PANEL_WIDTH, middle, PANEL_TOP - 16,
		p->title, middle, bottom + 40, p->left - 52,
		PANEL_TOP + PANEL_HEIGHT / 2, p->y_label);
}

static void print_stroke(size_t index, FILE *out)
{
	fprintf(out,
		"fill='none' stroke='%s' stroke-width='2' stroke-dasharray='%s'",
		colours[index % ARRAY_SIZE(colours)],
		dashes[index / ARRAY_SIZE(colours) % ARRAY_SIZE(dashes)]);
}

/* NAN for a row that the panel does not show. */
static double value_of(const struct panel *panel, const struct sweep_row *row)
{
	if (!panel->latency)
		return row->accepted;
	return row->saturated ? NAN : row->latency_ns;
}

static void draw_line(const struct panel *panel, const struct sweep_row *rows,
		      size_t nr, size_t index, FILE *out)
{
	double last_x = 0, last_y = 0;
	char verb = 'M';
	size_t i;

	fputs("<path d='", out);
	for (i = 0; i < nr; i++) {
		double x = x_of(panel, rows[i].load);
		double y = y_of(panel, value_of(panel, &rows[i]));

		if (isnan(y))
			continue;
		/* The line ends where it leaves the top of the panel. */
		if (y < PANEL_TOP) {
			x = last_x +
			    (x - last_x) * (last_y - PANEL_TOP) / (last_y - y);
			if (verb == 'L')
				fprintf(out, "L%.1f %d", x, PANEL_TOP);
			break;
		}
		fprintf(out, "%c%.1f %.1f", verb, x, y);
		verb = 'L';
		last_x = x;
		last_y = y;
	}
	fputs("' ", out);
	print_stroke(index, out);
	fputs("/>\n", out);
}

static void draw_curve(const struct panel *panel, const json_t *curve,
		       size_t index, FILE *out)
{
	const char *colour = colours[index % ARRAY_SIZE(colours)];
	size_t nr, i;
	struct sweep_row *rows = sweep_rows(curve, &nr);
	double carried, saturated;

	draw_line(panel, rows, nr, index, out);
	for (i = 0; i < nr; i++) {
		double value = value_of(panel, &rows[i]);
		double x = x_of(panel, rows[i].load), y = y_of(panel, value);

		if (isnan(value) || value > panel->y.end)
			continue;
		if (panel->latency && isfinite(rows[i].error_ns))
			fprintf(out, "<path d='M%.1f %.1fV%.1f' stroke='%s'/>",
				x,
				y_of(panel, fmax(value - rows[i].error_ns, 0)),
				fmax(y_of(panel, value + rows[i].error_ns),
				     PANEL_TOP),
				colour);
		fprintf(out,
			"<circle cx='%.1f' cy='%.1f' r='3' fill='%s' stroke='%s'/>\n",
			x, y, rows[i].converged ? colour : "white", colour);
	}
	sweep_bracket(curve, &carried, &saturated);
	if (panel->latency && saturated > 0 && saturated <= panel->x.end)
		fprintf(out,
			"<path d='M%.1f %dv%d' stroke='%s' stroke-dasharray='2 4'/>\n",
			x_of(panel, saturated), PANEL_TOP, PANEL_HEIGHT,
			colour);
	free(rows);
}

static void fit_axes(json_t *curves, struct panel *latency,
		     struct panel *accepted)
{
	double idle_ns = 0, most_ns = 0, knee = 0, most_load = 0,
	       most_accepted = 0;
	json_t *curve;
	size_t c, nr, i;

	json_array_foreach(curves, c, curve) {
		struct sweep_row *rows = sweep_rows(curve, &nr);
		double carried, saturated;

		for (i = 0; i < nr; i++) {
			most_ns = fmax(most_ns, value_of(latency, &rows[i]));
			most_load = fmax(most_load, rows[i].load);
			most_accepted = fmax(most_accepted, rows[i].accepted);
		}
		idle_ns = fmax(idle_ns, value_of(latency, &rows[0]));
		sweep_bracket(curve, &carried, &saturated);
		knee = fmax(knee, fmax(carried, saturated));
		free(rows);
	}
	latency->x = make_axis(knee);
	latency->y = make_axis(fmin(most_ns, LATENCY_RANGE * idle_ns));
	if (latency->y.end >= 5000) {
		latency->y_label = "mean latency (\302\265s)";
		latency->y_unit = 1000;
	}
	accepted->x = make_axis(most_load);
	accepted->y = make_axis(most_accepted);
}

static void draw_key(const json_t *curve, size_t index, int y, FILE *out)
{
	static const char *const parts[] = { "topology", "routing", "traffic" };
	double carried, saturated;
	size_t i;

	fprintf(out, "<path d='M80 %dh32' ", y - 4);
	print_stroke(index, out);
	fprintf(out, "/><text x='120' y='%d'>", y);
	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		fputs(i ? ", " : "", out);
		print_text(sweep_text(curve, parts[i]), SIZE_MAX, out);
	}
	sweep_bracket(curve, &carried, &saturated);
	if (saturated > 0)
		fprintf(out, ": saturates between %g and %g", carried,
			saturated);
	fputs("</text>\n", out);
}

/* How much of @text goes on one line of the footer. */
static size_t line_length(const char *text)
{
	size_t len = strnlen(text, FOOTER_CHARS);

	return len + strcspn(text + len, " ");
}

static void describe(json_t *sweep, FILE *out)
{
	json_t *curve;
	size_t c;

	fputs("<title>Latency and throughput against load</title>\n<desc>",
	      out);
	json_array_foreach(json_object_get(sweep, "curves"), c, curve) {
		char *settings = sweep_settings(curve);

		print_text(settings, SIZE_MAX, out);
		fputc('\n', out);
		free(settings);
	}
	fputs("</desc>\n", out);
}

void plot_sweep(json_t *sweep, FILE *out)
{
	struct panel panels[] = {
		{ 80, .title = "Latency", "mean latency (ns)", 1, true },
		{ 556, .title = "Throughput", "accepted load", 1, false },
	};
	json_t *curves = json_object_get(sweep, "curves"), *curve;
	const char *command = sweep_text(sweep, "command"), *text;
	int y = PANEL_TOP + PANEL_HEIGHT + 72;
	int height = y + LINE_HEIGHT * (json_array_size(curves) + 1);
	size_t c, p;

	for (text = command; *text; text += line_length(text))
		height += LINE_HEIGHT;
	fit_axes(curves, &panels[0], &panels[1]);
	fprintf(out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' font-family='sans-serif' font-size='13' fill='#222'>\n",
		WIDTH, height, WIDTH, height);
	describe(sweep, out);
	fprintf(out, "<rect width='%d' height='%d' fill='white'/>\n", WIDTH,
		height);
	for (p = 0; p < ARRAY_SIZE(panels); p++) {
		draw_axes(&panels[p], out);
		json_array_foreach(curves, c, curve)
			draw_curve(&panels[p], curve, c, out);
	}
	json_array_foreach(curves, c, curve) {
		draw_key(curve, c, y, out);
		y += LINE_HEIGHT;
	}
	fprintf(out,
		"<g font-size='10' fill='#666'>\n<text x='80' y='%d'>Dotted: the first saturated load. Hollow: not converged. Made by wormfab ",
		y + 4);
	print_text(sweep_text(sweep, "version"), SIZE_MAX, out);
	fputs(" with:</text>\n", out);
	for (text = command; *text; text += line_length(text)) {
		y += LINE_HEIGHT;
		fprintf(out, "<text x='80' y='%d'>", y);
		print_text(text, line_length(text), out);
		fputs("</text>\n", out);
	}
	fputs("</g>\n</svg>\n", out);
}
