/* SPDX-License-Identifier: MIT */
#ifndef WF_IMPORT_STEPS_H
#define WF_IMPORT_STEPS_H

#include "topo/import/draft.h"

/* The readers, one of which fills in the draft. */
int wf_read_anynet(struct wf_draft *draft, struct wf_error *err);
bool wf_dot_is_too_large(const char *text);
int wf_read_dot(struct wf_draft *draft, struct wf_error *err);
int wf_read_edges(struct wf_draft *draft, struct wf_error *err);
int wf_read_infiniband(struct wf_draft *draft, struct wf_error *err);
int wf_read_simgrid(struct wf_draft *draft, struct wf_error *err);
int wf_read_slurm(struct wf_draft *draft, struct wf_error *err);

/* Names nodes after their descriptions, for the InfiniBand reader. */
int wf_draft_use_descriptions(struct wf_draft *draft, struct wf_error *err);
/* The length of the host name that a description starts with, or 0. */
size_t wf_described_host(const char *description);

/* The role that a word such as "server" or "spine" stands for. */
enum wf_role wf_role_of_word(const char *word, size_t len);

/* What follows a reader, in this order. */
int wf_draft_map_hosts(struct wf_draft *draft, struct wf_error *err);
int wf_draft_settle_roles(struct wf_draft *draft, struct wf_error *err);
int wf_draft_prune(struct wf_draft *draft, struct wf_error *err);
/* Leaves distinct names, but for adapters of one host, which get the same. */
int wf_draft_settle_names(struct wf_draft *draft, struct wf_error *err);
int wf_draft_build(struct wf_draft *draft, struct wf_topo *topo,
		   struct wf_error *err);
int wf_draft_report_islands(struct wf_draft *draft, const struct wf_topo *topo,
			    struct wf_error *err);

/* The nodes that are not left out, as an array to free(): hosts, then by name. */
uint32_t *wf_draft_sorted_nodes(const struct wf_draft *draft, uint32_t *count);

#endif
