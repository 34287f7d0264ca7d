// SPDX-License-Identifier: MIT
#include "analysis/bound/demand.h"

#define MAX_DESCENTS 32U
#define MAX_TERMS_SUMMED 8192U

void wf_demand_add(struct wf_demand *demand, const struct wf_stream *stream,
		   double cost_ps, double shift_ps)
{
	double load = cost_ps / stream->flow->period_ps;

	demand->terms[demand->nr_terms++] =
		(struct wf_term){ stream, cost_ps, shift_ps };
	demand->burst_ps +=
		cost_ps * stream->flow->burst + load * max(shift_ps, 0.0);
	demand->load += load;
	if (isinf(shift_ps))
		demand->unbounded = stream;
}

double wf_demand_line_ps(const struct wf_demand *demand, double base_ps)
{
	if (demand->load >= 1)
		return INFINITY;
	return (base_ps + demand->burst_ps) / (1 - demand->load);
}

/*
 * It comes down the staircase from above, so every iterate is safe. Going up
 * would stop at the first solution, and a critical path may be any of them.
 */
double wf_demand_window_ps(const struct wf_demand *demand, double base_ps)
{
	/* The picosecond keeps rounding from dropping it below a step. */
	double window_ps = wf_demand_line_ps(demand, base_ps) + 1;
	unsigned int descents = min(
		2 + MAX_TERMS_SUMMED / (demand->nr_terms + 1), MAX_DESCENTS);

	while (descents-- && !isinf(window_ps)) {
		const struct wf_term *term = demand->terms + demand->nr_terms;
		double sum_ps = base_ps;

		while (term-- > demand->terms)
			sum_ps += term->cost_ps *
				  wf_releases(term->stream,
					      window_ps + term->shift_ps);
		if (sum_ps + 1 >= window_ps)
			return sum_ps;
		window_ps = sum_ps + 1;
	}
	return window_ps;
}
