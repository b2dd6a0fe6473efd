/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The branches and the call chain of a sample as one binary sees them: by its link-time addresses,
 * and with all other code at ADDRESS_FOREIGN. Each worker has one view.
 */
#ifndef PERFX_BRANCH_SAMPLE_VIEW_H
#define PERFX_BRANCH_SAMPLE_VIEW_H

#include "util/branch/locator.h"

#define NR_LAST_WINDOWS 16

/* Zero it, and set the targets of @locator. */
struct sample_view {
	struct locator locator;
	VEC(struct branch) edges; /* one for each branch of the sample, the newest first */
	VEC(u64) chain;		  /* the leaf first */
	/* private */
	struct window last_windows[NR_LAST_WINDOWS]; /* by the id of their target */
	VEC(u32) unlocated; /* indexes of the edges with an end outside the last window */
};

/*
 * Reads the branches as the target with @id sees them, and returns whether it has any. Sets *@next
 * to the lowest greater id that has, or NO_CODE.
 */
bool sample_view__read_edges(struct sample_view *view, const struct sample *sample, u32 id,
			     u32 *next);
/* Whether a bad frame pointer put a value in the call chain that is no address and no marker. */
bool sample__has_invalid_marker(const struct sample *sample);
/* After the edges of @target. Returns whether the frames were given as file offsets. */
bool sample_view__read_chain(struct sample_view *view, const struct sample *sample,
			     const struct target *target);
void sample_view__exit(struct sample_view *view);

#endif
