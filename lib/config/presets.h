/* SPDX-License-Identifier: MIT */
#ifndef WF_PRESETS_H
#define WF_PRESETS_H

#include "base/error.h"

#define WF_DEFAULT_PRESET "generic"

struct wf_preset {
	const char *name;
	const char *settings; /* KEY=VALUE words; the rest are the defaults */
};

const struct wf_preset *wf_preset_find(const char *name, struct wf_error *err);

#endif
