/* SPDX-License-Identifier: GPL-2.0-only */
/* The counts of two sets of runs, compared counter by counter. */
#ifndef PERFX_TOOLS_DIFF_COUNTERS_H
#define PERFX_TOOLS_DIFF_COUNTERS_H

#include "tools/diff/boots.h"
#include "tools/diff/verdict.h"
#include "tools/stat/result.h"
#include "util/base/list.h"

struct counter_diff {
	/* The caller may set these after counter_diff__init(). */
	const struct list *selection; /* the names of the rows to keep; all if NULL or empty */
	bool gates_counters;	      /* --fail-above judges those, and not the elapsed time */
	bool is_interleaved;	      /* the runs took turns in one boot */
	/* private */
	struct hash rows; /* struct counter_row, by name */
	VEC(struct run_origin) runs;
	struct hash strings;
	struct boots boots;
	VEC(bool) is_matched; /* by name of @selection */
	struct diag *diag;
};

void counter_diff__init(struct counter_diff *diff, struct diag *diag);
/* @result holds one run, with AGGREGATE_ALL. Nothing of the arguments is kept. */
void counter_diff__add_run(struct counter_diff *diff, const struct stat_result *result,
			   const struct run_origin *origin);
/*
 * Prints the comparison in one of COMPARISON_FORMATS. Returns the status of --fail-above @limit, or
 * 0 if that is NAN, or a negative errno.
 */
int counter_diff__conclude(struct counter_diff *diff, struct output *output, int format,
			   double limit);
void counter_diff__exit(struct counter_diff *diff);

#endif
