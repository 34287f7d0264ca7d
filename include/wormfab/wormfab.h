/* SPDX-License-Identifier: MIT */
#ifndef WORMFAB_WORMFAB_H
#define WORMFAB_WORMFAB_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * libwormfab simulates messages on a fabric, flit by flit; see libwormfab(3).
 * It never prints and has no global state. Times are in picoseconds.
 */

/* A function that fails returns a negative errno, and leaves one line here. */
struct wormfab_error {
	char text[1024];
};

struct wormfab_name {
	char text[128];
};

const char *wormfab_version(void);

/* A topology with its routing and settings. Threads may share one. */
struct wormfab_fabric;

/*
 * @settings ends with NULL. Each is KEY=VALUE as in a configuration file, such
 * as "topology=torus:4x4" or "rate=200Gbit", or "config=FILE" for a whole file.
 * Later ones win. Routing that can deadlock is refused.
 */
int wormfab_fabric_new(struct wormfab_fabric **fabric,
		       const char *const *settings, struct wormfab_error *err);
void wormfab_fabric_del(struct wormfab_fabric *fabric);

/* Hosts, and the ports of all hosts and switches, are numbered from 0. */
uint32_t wormfab_nr_hosts(const struct wormfab_fabric *fabric);
uint32_t wormfab_nr_ports(const struct wormfab_fabric *fabric);

/* Returns the host's number. */
int wormfab_host_find(const struct wormfab_fabric *fabric, const char *name,
		      struct wormfab_error *err);
/* As in "s3:2"; empty if there is no such port. */
struct wormfab_name wormfab_port_name(const struct wormfab_fabric *fabric,
				      uint32_t port);

/* From program to program on the idle fabric, with the hosts' own costs. */
int wormfab_latency(const struct wormfab_fabric *fabric, uint32_t src,
		    uint32_t dst, uint64_t bytes, uint64_t *time_ps,
		    struct wormfab_error *err);

/* Traffic on a fabric, from adapter to adapter. For one thread at a time. */
struct wormfab_sim;

struct wormfab_message {
	uint32_t src;
	uint32_t dst;
	uint64_t bytes;
	uint64_t start_ps;
	uint64_t tag; /* the caller's own */
	uint64_t arrival_ps; /* set by wormfab_sim_next() */
};

#define WORMFAB_FOREVER UINT64_MAX

/* @fabric must outlive it. */
int wormfab_sim_new(struct wormfab_sim **sim,
		    const struct wormfab_fabric *fabric,
		    struct wormfab_error *err);
void wormfab_sim_del(struct wormfab_sim *sim);

/* It may start at the present or at any later time, in any order of calls. */
int wormfab_sim_send(struct wormfab_sim *sim,
		     const struct wormfab_message *message,
		     struct wormfab_error *err);

/*
 * Moves the present on to the next arrival, and returns 1 with its @message.
 * Returns 0 if none comes by @until_ps, which is then the present unless it is
 * WORMFAB_FOREVER.
 */
int wormfab_sim_next(struct wormfab_sim *sim, uint64_t until_ps,
		     struct wormfab_message *message,
		     struct wormfab_error *err);

/* For how long a port has sent flits so far; 0 if there is no such port. */
uint64_t wormfab_sim_busy_ps(const struct wormfab_sim *sim, uint32_t port);

#ifdef __cplusplus
}
#endif

#endif
