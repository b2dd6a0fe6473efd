/* SPDX-License-Identifier: GPL-2.0-only */
/* The last pass of hist.c, which sums paths into rows. */
#ifndef PERFX_PROFILE_HIST_ROWS_H
#define PERFX_PROFILE_HIST_ROWS_H

#include "util/profile/hist.h"

/* What the paths of one event share: the cells of the keys that do not vary by frame. */
struct hist_context {
	struct hist *hist;
	struct hist_event *event;
	size_t next_path; /* private */
	/* The key. */
	u64 slot;
	const struct cell *cells[]; /* by key; NULL for the other keys */
};

/* Makes the rows of @hists from its paths. @contexts has the context of each path, by id. */
void hists__sum_paths(struct hists *hists, const struct hash *contexts, struct pool *pool);
void hists__free_rows(struct hists *hists);

#endif
