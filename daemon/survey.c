// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "daemon/fabd.h"
#include "daemon/survey.h"

#define SHORTEST_SLOT_PS 125000
/* Cables are counted in whole flits, so a slot must hold a good many. */
#define LEAST_SLOT_FLITS 32
#define BUSIEST_CABLES 5
/* Four bars to each doubling of latency. */
#define BINS_PER_BAR (BIT(WF_BIN_BITS) / 4)

static const struct wf_topo *topo_of(const struct survey *survey)
{
	return survey->model->fabric->topo;
}

static uint64_t *slot_row(const struct survey *survey, uint32_t slot)
{
	return survey->busy_ps + (size_t)slot * topo_of(survey)->nr_ports;
}

struct survey *survey_new(struct model *model)
{
	const struct wf_params *params = &model->fabric->params;
	struct survey *survey = must_have(calloc(1, sizeof(*survey)));
	uint32_t nr_ports = model->fabric->topo->nr_ports;

	survey->model = model;
	survey->slot_ps = SHORTEST_SLOT_PS;
	while (survey->slot_ps <
	       LEAST_SLOT_FLITS * wf_flit_ps(params, params->rate_bps))
		survey->slot_ps *= 2;
	survey->busy_ps =
		must_have(calloc(nr_ports, SURVEY_SLOTS * sizeof(uint64_t)));
	survey->seen_ps = must_have(calloc(nr_ports, sizeof(uint64_t)));
	survey->spare_ps = must_have(calloc(nr_ports, sizeof(uint64_t)));
	wf_engine_read_busy_ps(model->engine, survey->seen_ps);
	survey->next = model->surveys;
	model->surveys = survey;
	if (wf_engine_in_flight(model->engine))
		model_seek_surveys(model, model->now_ps);
	return survey;
}

void survey_del(struct survey *survey)
{
	struct survey **link = &survey->model->surveys;

	while (*link != survey)
		link = &(*link)->next;
	*link = survey->next;
	wf_timeline_unmap(survey->timeline);
	free(survey->spare_ps);
	free(survey->seen_ps);
	free(survey->busy_ps);
	free(survey);
}

static void merge_slots(struct survey *survey)
{
	uint32_t nr_ports = topo_of(survey)->nr_ports, slot, id;

	for (slot = 1; slot < survey->nr_slots; slot++) {
		uint64_t *from = slot_row(survey, slot);
		uint64_t *to = slot_row(survey, slot / 2);

		for (id = 0; id < nr_ports; id++)
			to[id] += from[id];
		memset(from, 0, nr_ports * sizeof(*from));
	}
	if (survey->slot % 2 == 0)
		survey->slot_end_ps += survey->slot_ps;
	survey->slot /= 2;
	survey->nr_slots = DIV_ROUND_UP(survey->nr_slots, 2);
	survey->slot_ps *= 2;
}

/* Charges the present slot with what the cables have done since the last call. */
static void survey_sample(struct survey *survey)
{
	uint64_t *before_ps = survey->seen_ps, *now_ps = survey->spare_ps;
	uint64_t *row = slot_row(survey, survey->slot);
	uint32_t nr_ports = topo_of(survey)->nr_ports, id;

	wf_engine_read_busy_ps(survey->model->engine, now_ps);
	survey->seen_ps = now_ps;
	survey->spare_ps = before_ps;
	if (!memcmp(now_ps, before_ps, nr_ports * sizeof(*now_ps)))
		return;
	for (id = 0; id < nr_ports; id++)
		row[id] += now_ps[id] - before_ps[id];
	survey->nr_slots = survey->slot + 1;
}

void survey_seek(struct survey *survey, uint64_t time_ps)
{
	if (!survey->started)
		survey->slot_end_ps = time_ps + survey->slot_ps;
	survey->started = true;
	if (survey->slot_end_ps <= time_ps)
		survey_sample(survey);
	while (survey->slot_end_ps <= time_ps) {
		if (survey->slot == SURVEY_SLOTS - 1)
			merge_slots(survey);
		survey->slot++;
		survey->slot_end_ps += survey->slot_ps;
	}
}

void survey_rewind(struct survey *survey, uint64_t now_ps)
{
	if (survey->started) {
		survey_sample(survey);
		survey_seek(survey, now_ps);
		survey->slot_end_ps -= now_ps;
	}
	memset(survey->seen_ps, 0,
	       topo_of(survey)->nr_ports * sizeof(*survey->seen_ps));
}

uint64_t survey_start_ps(const struct survey *survey)
{
	return survey->slot_end_ps - (survey->slot + 1) * survey->slot_ps;
}

void survey_count(struct survey *survey, const struct transfer *transfer,
		  uint64_t arrived_ps)
{
	const struct wf_message *message = &transfer->message;
	struct wf_span *span;

	survey->latency_sum_ps += (double)(arrived_ps - message->time_ps);
	wf_histogram_add(&survey->latency, arrived_ps - message->time_ps);
	span = survey->timeline ? wf_timeline_append(survey->timeline) : NULL;
	if (span)
		*span = (struct wf_span){
			.start = message->time_ps,
			.end = arrived_ps,
			.kind = WF_SPAN_MESSAGE,
			.rank = transfer->src_rank,
			.message = { message->bytes, message->src, message->dst,
				     transfer->dst_rank },
		};
}

/* From the first bar that holds anything to the last, without gaps. */
static json_t *list_bars(const struct wf_histogram *histogram)
{
	json_t *bars = json_array();
	uint64_t seen = 0;
	uint32_t first, i;

	for (first = 0; seen < histogram->count; first += BINS_PER_BAR) {
		uint64_t count = 0;

		for (i = first; i < first + BINS_PER_BAR; i++)
			count += histogram->bins[i].count;
		seen += count;
		if (seen)
			json_array_append_new(
				bars,
				json_pack("{sf sf sI}", "from_ns",
					  wf_bin_start_ps(first) / WF_PS_PER_NS,
					  "to_ns",
					  wf_bin_start_ps(i) / WF_PS_PER_NS,
					  "count", (json_int_t)count));
	}
	return bars;
}

json_t *survey_latency(const struct survey *survey)
{
	static const struct {
		const char *key;
		unsigned int permille;
	} quantiles[] = {
		{ "min_ns", 0 },   { "p50_ns", 500 },  { "p90_ns", 900 },
		{ "p99_ns", 990 }, { "p999_ns", 999 }, { "max_ns", 1000 },
	};
	const struct wf_histogram *histogram = &survey->latency;
	json_t *latency;
	size_t i;

	if (!histogram->count)
		return NULL;
	latency = json_pack("{sI sf}", "count", (json_int_t)histogram->count,
			    "mean_ns",
			    survey->latency_sum_ps / WF_PS_PER_NS /
				    (double)histogram->count);
	for (i = 0; i < ARRAY_SIZE(quantiles); i++) {
		double time_ps = wf_histogram_quantile_ps(
			histogram, quantiles[i].permille);

		json_object_set_new(latency, quantiles[i].key,
				    json_real(time_ps / WF_PS_PER_NS));
	}
	json_object_set_new(latency, "histogram", list_bars(histogram));
	return latency;
}

/* A flit that straddles a slot's end could make a full cable seem more so. */
static void append_use(json_t *series, const struct survey *survey,
		       double busy_ps)
{
	json_array_append_new(
		series, json_real(fmin(busy_ps / (double)survey->slot_ps, 1)));
}

/* Takes the busiest that is left in @totals_ps, if any is. */
static json_t *take_busiest(const struct survey *survey, uint64_t *totals_ps)
{
	const struct wf_topo *topo = topo_of(survey);
	uint32_t best = 0, id, slot;
	json_t *use;

	for (id = 1; id < topo->nr_ports; id++)
		if (totals_ps[id] > totals_ps[best])
			best = id;
	if (!totals_ps[best])
		return NULL;
	totals_ps[best] = 0;
	use = json_array();
	for (slot = 0; slot < survey->nr_slots; slot++)
		append_use(use, survey, (double)slot_row(survey, slot)[best]);
	return json_pack("{ss ss so}", "from", wf_port_name(topo, best).s, "to",
			 wf_port_name(topo, topo->ports[best].peer).s, "use",
			 use);
}

json_t *survey_cable_use(struct survey *survey)
{
	const struct wf_topo *topo = topo_of(survey);
	json_t *mean, *peak, *cables, *cable;
	uint64_t *totals_ps;
	uint32_t slot, id;

	survey_sample(survey);
	if (!survey->nr_slots)
		return NULL;
	totals_ps = must_have(calloc(topo->nr_ports, sizeof(*totals_ps)));
	mean = json_array();
	peak = json_array();
	for (slot = 0; slot < survey->nr_slots; slot++) {
		const uint64_t *row = slot_row(survey, slot);
		uint64_t most_ps = 0;
		double sum_ps = 0;

		for (id = 0; id < topo->nr_ports; id++) {
			totals_ps[id] += row[id];
			sum_ps += (double)row[id];
			most_ps = max(most_ps, row[id]);
		}
		append_use(mean, survey, sum_ps / (2.0 * topo->nr_cables));
		append_use(peak, survey, (double)most_ps);
	}
	cables = json_array();
	while (json_array_size(cables) < BUSIEST_CABLES &&
	       (cable = take_busiest(survey, totals_ps)))
		json_array_append_new(cables, cable);
	free(totals_ps);
	return json_pack("{sf so so so}", "interval_ns",
			 (double)survey->slot_ps / WF_PS_PER_NS, "mean", mean,
			 "peak", peak, "cables", cables);
}
