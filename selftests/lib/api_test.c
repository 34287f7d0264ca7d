// SPDX-License-Identifier: MIT
/* libwormfab's public interface. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "api/api.h"
#include "base/util.h"
#include "engine/engine.h"

#define NR_MESSAGES 600
#define NR_HOSTS 16
#define NR_SEEDS 8

static struct wormfab_error err;

static struct wormfab_fabric *open_fabric(const char *topology,
					  const char *other)
{
	struct wormfab_fabric *fabric;

	if (wormfab_fabric_new(&fabric,
			       (const char *[]){ topology, other, NULL }, &err))
		fail_msg("%s", err.text);
	return fabric;
}

static void note_arrival(void *times_ps, const struct wf_message *msg,
			 uint64_t time_ps)
{
	((uint64_t *)times_ps)[msg->tag] = time_ps;
}

/* Here the engine knows every message from the start, and runs in one go. */
static void replay(const struct wormfab_fabric *fabric,
		   const struct wormfab_message *messages)
{
	static const struct wf_engine_ops ops = { .arrived = note_arrival };
	uint64_t times_ps[NR_MESSAGES];
	struct wf_engine *engine;
	struct wf_error cause;
	size_t i;

	assert_false(wf_engine_new(&engine, fabric->built->routing, &ops,
				   times_ps, &cause));
	for (i = 0; i < NR_MESSAGES; i++) {
		struct wf_message msg = { .time_ps = messages[i].start_ps,
					  .bytes = messages[i].bytes,
					  .tag = i,
					  .src = messages[i].src,
					  .dst = messages[i].dst };

		assert_false(wf_engine_inject(engine, &msg));
	}
	assert_false(wf_engine_advance(engine, WF_NEVER));
	for (i = 0; i < NR_MESSAGES; i++)
		assert_int_equal(times_ps[i], messages[i].arrival_ps);
	wf_engine_del(engine);
}

static void pass_on(struct wormfab_sim *sim, struct wormfab_message *message,
		    struct wf_random *rng)
{
	message->dst = (message->src + 1 + wf_random_below(rng, NR_HOSTS - 1)) %
		       NR_HOSTS;
	message->bytes = wf_random_below(rng, 20000);
	assert_false(wormfab_sim_send(sim, message, &err));
}

/* Each arrival is answered at once, as a program that depends on it would. */
static void answers_are_timed_as_if_known_ahead(void **state)
{
	static const char *const topologies[] = { "topology=torus:4x4",
						  "topology=tree:4,2" };
	static struct wormfab_message messages[NR_MESSAGES];
	unsigned int seed;

	for (seed = 0; seed < NR_SEEDS; seed++) {
		struct wormfab_fabric *fabric =
			open_fabric(topologies[seed % 2],
				    seed / 2 % 2 ? "preset=edr" : NULL);
		uint32_t sent, got = 0;
		struct wf_random rng = { seed };
		struct wormfab_message m;
		struct wormfab_sim *sim;
		uint64_t now_ps = 0;

		assert_int_equal(wormfab_nr_hosts(fabric), NR_HOSTS);
		assert_false(wormfab_sim_new(&sim, fabric, &err));
		for (sent = 0; sent < NR_HOSTS; sent++) {
			m = (struct wormfab_message){ .src = sent,
						      .tag = sent };
			pass_on(sim, &m, &rng);
		}
		while (wormfab_sim_next(sim, WORMFAB_FOREVER, &m, &err) == 1) {
			assert_true(m.arrival_ps >= now_ps);
			now_ps = m.arrival_ps;
			messages[m.tag] = m;
			got++;
			if (sent == NR_MESSAGES)
				continue;
			m.src = m.dst;
			m.start_ps = now_ps;
			m.tag = sent++;
			pass_on(sim, &m, &rng);
		}
		assert_int_equal(got, NR_MESSAGES);
		replay(fabric, messages);
		wormfab_sim_del(sim);
		wormfab_fabric_del(fabric);
	}
}

static void a_deadline_stops_short_of_an_arrival(void **state)
{
	struct wormfab_fabric *fabric =
		open_fabric("topology = mesh:2", "preset=textbook");
	struct wormfab_message m = { .dst = 1, .bytes = 1024 };
	struct wormfab_sim *sim;
	uint64_t time_ps;

	assert_false(wormfab_latency(fabric, 0, 1, m.bytes, &time_ps, &err));
	assert_false(wormfab_sim_new(&sim, fabric, &err));
	assert_false(wormfab_sim_send(sim, &m, &err));
	assert_int_equal(wormfab_sim_next(sim, time_ps - 1, &m, &err), 0);
	assert_int_equal(wormfab_sim_send(sim, &m, &err), -EINVAL);
	assert_int_equal(wormfab_sim_next(sim, time_ps, &m, &err), 1);
	assert_int_equal(m.arrival_ps, time_ps);
	assert_int_equal(wormfab_sim_next(sim, WORMFAB_FOREVER, &m, &err), 0);

	assert_string_equal(wormfab_port_name(fabric, 0).text, "h0:0");
	assert_in_range(wormfab_sim_busy_ps(sim, 0), 1, time_ps);
	assert_int_equal(wormfab_sim_busy_ps(sim, 1), 0);
	wormfab_sim_del(sim);
	wormfab_fabric_del(fabric);
}

static void bad_input_is_refused_with_its_cause(void **state)
{
	static const struct {
		struct wormfab_message message;
		const char *cause;
	} cases[] = {
		{ { .dst = 16 }, "no host 16" },
		{ { .dst = 5 }, "h5 has no live cable" },
		{ { .dst = 0 }, "to itself" },
		{ { .dst = 1, .bytes = UINT64_MAX }, "limit" },
		{ { .dst = 1, .start_ps = UINT64_MAX }, "not between" },
	};
	const char *deadlocks[] = { "topology=torus:8", "vcs=1", NULL };
	const char *no_key[] = { "torus:4x4", NULL };
	struct wormfab_fabric *fabric;
	struct wormfab_sim *sim;
	size_t i;

	assert_int_equal(wormfab_fabric_new(&fabric, no_key, &err), -EINVAL);
	assert_non_null(strstr(err.text, "not KEY=VALUE"));
	assert_int_equal(wormfab_fabric_new(&fabric, deadlocks, NULL),
			 -EDEADLK);
	assert_null(fabric);

	fabric = open_fabric("topology=torus:4x4", "fail=s5");
	assert_int_equal(wormfab_host_find(fabric, "h7", &err), 7);
	assert_int_equal(wormfab_host_find(fabric, "s7", &err), -EINVAL);
	assert_false(wormfab_sim_new(&sim, fabric, &err));
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_true(wormfab_sim_send(sim, &cases[i].message, &err) < 0);
		assert_non_null(strstr(err.text, cases[i].cause));
	}
	wormfab_sim_del(sim);
	wormfab_fabric_del(fabric);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(answers_are_timed_as_if_known_ahead),
		cmocka_unit_test(a_deadline_stops_short_of_an_arrival),
		cmocka_unit_test(bad_input_is_refused_with_its_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
