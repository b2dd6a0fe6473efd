/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the samples of one binary add up to, by link-time address. Its size follows the distinct
 * branches and not the samples. Each worker fills its own, and they are merged after the run.
 */
#ifndef PERFX_BRANCH_COUNTS_H
#define PERFX_BRANCH_COUNTS_H

#include "util/branch/code.h"
#include "util/branch/path.h"
#include "util/branch/trace-table.h"

/* Under a known chain of calls, the range from @start to @from, or the branch from there to @to. */
struct context_range {
	struct path *callers;	   /* addresses of calls, or ADDRESS_FOREIGN */
	struct instruction *start; /* NULL for a branch */
	struct instruction *from;  /* NULL if foreign */
	struct instruction *to;	   /* NULL for a range */
};

enum sample_category {
	SAMPLES_WITH_BRANCHES,
	SAMPLES_WITH_ADDRESS_ONLY,
	SAMPLES_WITHOUT_FRAME, /* dropped, since the call chain is incomplete or invalid */
	CHAINS_BROKEN,	       /* at a return address that follows no call */
	CHAINS_OF_OFFSETS,     /* whose frames were file offsets */
	RUNS_IMPOSSIBLE,       /* that the unwinder met; the callers before one are not known */
	NR_SAMPLE_CATEGORIES,
};

struct counts {
	struct trace_table traces;
	struct hash context_ranges; /* struct context_range: u64 */
	struct hash addresses;	    /* the u64 address of a sample that has no ranges: u64 */
	struct hash not_taken;	    /* the u64 address of a branch that SPE saw not taken: u64 */
	const char *event_name; /* of @addresses; the first in sorted order if there are several */
	struct path_table paths;
	u64 samples[NR_SAMPLE_CATEGORIES];
};

void counts__init(struct counts *counts);
void counts__exit(struct counts *counts);

/* These find or add an entry, which never moves. */
u64 *counts__get_context_range(struct counts *counts, const struct context_range *context_range);
u64 *counts__address(struct counts *counts, u64 address);
u64 *counts__get_not_taken(struct counts *counts, u64 address);

/* @name may be NULL. */
void counts__add_event_name(struct counts *counts, const char *name);

/* Adds @other to @counts. After that, @other is good only for counts__exit(). */
void counts__merge(struct counts *counts, struct counts *other);

static inline bool counts__has_samples(const struct counts *counts)
{
	return counts->traces.nr || hash__nr(&counts->addresses) ||
	       counts->samples[SAMPLES_WITH_BRANCHES] || counts->samples[SAMPLES_WITHOUT_FRAME];
}

#endif
