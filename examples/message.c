// SPDX-License-Identifier: MIT
/* cc message.c $(pkg-config --cflags --libs wormfab) */
#include <stdio.h>
#include <wormfab/wormfab.h>

int main(void)
{
	const char *settings[] = { "topology=torus:4x4", "preset=edr", NULL };
	struct wormfab_message message = { .src = 0, .dst = 10, .bytes = 4096 };
	struct wormfab_fabric *fabric;
	struct wormfab_sim *sim = NULL;
	struct wormfab_error err;
	int status = 0;

	if (wormfab_fabric_new(&fabric, settings, &err) ||
	    wormfab_sim_new(&sim, fabric, &err) ||
	    wormfab_sim_send(sim, &message, &err) ||
	    wormfab_sim_next(sim, WORMFAB_FOREVER, &message, &err) < 0) {
		fprintf(stderr, "%s\n", err.text);
		status = 1;
	} else {
		printf("h%u to h%u in %.3f ns\n", message.src, message.dst,
		       (double)message.arrival_ps / 1000);
	}
	wormfab_sim_del(sim);
	wormfab_fabric_del(fabric);
	return status;
}
