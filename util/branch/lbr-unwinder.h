/* SPDX-License-Identifier: GPL-2.0-only */
/* The virtual unwinder: finds the callers of every branch in a sample that has a call chain. */
#ifndef PERFX_BRANCH_LBR_UNWINDER_H
#define PERFX_BRANCH_LBR_UNWINDER_H

#include "util/branch/counts.h"
#include "util/branch/sample-view.h"

/* Deeper chains keep their innermost frames. */
#define LBR_UNWINDER_MAX_FRAMES 1024

/* One worker's unwinder for one binary. */
struct lbr_unwinder;

/* It adds context ranges to @counts. */
struct lbr_unwinder *lbr_unwinder__new(const struct code *code, struct counts *counts);
/* The counts are complete only after this. @unwinder may be NULL. */
void lbr_unwinder__delete(struct lbr_unwinder *unwinder);

/* Whether a call chain from @leaf is complete: in a prologue or an epilogue it lacks a caller. */
bool lbr_unwinder__has_frame(struct lbr_unwinder *unwinder, u64 leaf);
/* Counts the sample in @view, whose chain must not be empty, @weight times. */
void lbr_unwinder__run(struct lbr_unwinder *unwinder, const struct sample_view *view, u64 weight);

#endif
