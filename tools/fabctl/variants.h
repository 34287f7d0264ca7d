/* SPDX-License-Identifier: MIT */
#ifndef FABCTL_VARIANTS_H
#define FABCTL_VARIANTS_H

#include <jansson.h>

#include "tools/fabctl/fabric.h"

#define MAX_VARIANTS 64U

/*
 * For commands that take several fabrics. -t, -r, -p, --fail, and -s with one
 * key, can each be repeated, and -r, -p and -s also take a list with commas.
 * Each combination of their values is a variant.
 */
struct variant {
	struct wf_fabric *fabric;
	json_t *values; /* by key, of what has several */
	char *name; /* the same, for people; "" if there is only one variant */
};

/*
 * Fills in @variants and returns how many, or exits. A routing is left out for
 * a topology that it does not suit, but each value must be used somewhere.
 */
size_t variants_from_args(struct variant *variants, const struct args *args);
void variant_uninit(struct variant *variant);

/* As in "torus:4x4 edr link-delay=5ns", less the keys in @omit. To free(). */
char *variant_name(json_t *values, const char *const *omit);

#endif
