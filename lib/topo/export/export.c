// SPDX-License-Identifier: MIT
#include "base/units.h"
#include "topo/export/export.h"

struct figure {
	const char *setting;
	uint64_t (*of)(const struct wf_cable *cable);
	struct wf_text (*spell)(uint64_t value);
	uint64_t configured;
};

static uint64_t rate_of(const struct wf_cable *cable)
{
	return cable->rate_bps;
}

static uint64_t delay_of(const struct wf_cable *cable)
{
	return cable->delay_ps;
}

static int require_uniform(struct wf_export *export,
			   const struct figure *figure, const char *why,
			   struct wf_error *err)
{
	const struct wf_topo *topo = export->topo;
	const struct wf_cable *first = NULL, *cable;

	if (export->wiring_only)
		return 0;
	for (cable = topo->cables; cable < topo->cables + topo->nr_cables;
	     cable++) {
		if (cable->down)
			continue;
		first = first ?: cable;
		if (figure->of(cable) != figure->of(first))
			return wf_fail(
				err, EINVAL,
				"%s, and %s has %s but %s has %s; " WF_EXPORT_ADVICE,
				why, wf_port_name(topo, first->ends[0]).s,
				figure->spell(figure->of(first)).s,
				wf_port_name(topo, cable->ends[0]).s,
				figure->spell(figure->of(cable)).s);
	}
	if (first && figure->of(first) != figure->configured)
		wf_error_append(&export->options, " -s %s=%s", figure->setting,
				figure->spell(figure->of(first)).s);
	return 0;
}

int wf_export_without_rates(struct wf_export *export, const char *why,
			    struct wf_error *err)
{
	/* A preset that came from the old file will not come from the new one. */
	struct figure rate = { "rate", rate_of, wf_spell_rate,
			       export->topo->preset ?
				       0 :
				       export->params->rate_bps };

	return require_uniform(export, &rate, why, err);
}

int wf_export_without_delays(struct wf_export *export, const char *why,
			     struct wf_error *err)
{
	struct figure delay = { "link-delay", delay_of, wf_spell_time,
				export->params->link_delay_ps };

	return require_uniform(export, &delay, why, err);
}
