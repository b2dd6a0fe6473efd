/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A binary's counts as ranges of instructions and as branches, under each calling context. This is
 * what llvm-profgen calls an unsymbolized profile.
 */
#ifndef PERFX_PGO_COUNTERS_H
#define PERFX_PGO_COUNTERS_H

#include "util/branch/counts.h"
#include "util/branch/opts.h"
#include "util/pgo/program.h"

/* A range, from its first instruction to its last, or a branch. */
struct counted_pair {
	u64 from, to; /* the source of a branch may be ADDRESS_FOREIGN */
	u64 count;
	u64 list_id; /* twice the id of its counter, plus 1 for a branch */
};

static inline bool counted_pair__is_branch(const struct counted_pair *pair)
{
	return pair->list_id % 2;
}

DEFINE_VEC(counted_pairs, struct counted_pair);

/*
 * With probes, a context is the addresses of the calls, and has no @leaf. With lines, it is their
 * locations, inlined calls included, and the function that ran. Both are NULL for no context.
 */
struct context {
	struct path *callers;
	const struct name *leaf;
};

/* A chain of calls, as far as a context can run through it. */
struct callers {
	struct path *path;
	bool is_truncated;
	u64 truncation; /* the address of the innermost call that no context can run through */
};

struct sample_counter {
	struct context context;
	bool leaf_is_inlined;
	/* Sorted, distinct slices of all pairs, from context_counters__sort_and_merge(). */
	struct counted_pairs ranges, branches;
};

struct context_counters {
	struct program *program;
	const struct pgo_opts *opts;
	bool has_probes;
	bool has_contexts;
	bool is_estimate; /* from sampled addresses or lone branches, since there are no ranges */
	struct hash by_context; /* struct context: struct sample_counter */
	struct counted_pairs pairs;
	struct path_table paths;
	/* The u64 address of a call, or ADDRESS_FOREIGN: the branches below that lost callers. */
	struct hash truncations;
	u64 nr_ranges, nr_impossible_ranges;
	VEC(struct instruction *) covered;
};

void context_counters__init(struct context_counters *counters, struct program *program,
			    const struct pgo_opts *opts, bool has_probes);
void context_counters__exit(struct context_counters *counters);

/* Adds @counts, then sorts and merges. */
void context_counters__add_counts(struct context_counters *counters, const struct counts *counts);

struct sample_counter *context_counters__get(struct context_counters *counters,
					     struct context context);
/* These leave the slices of all counters invalid until the next sort. */
void context_counters__add_range(struct context_counters *counters,
				 const struct sample_counter *counter, u64 first, u64 last,
				 u64 count);
void context_counters__add_branch(struct context_counters *counters,
				  const struct sample_counter *counter, u64 from, u64 to,
				  u64 count);
void context_counters__sort_and_merge(struct context_counters *counters);
void truncations__add(struct hash *truncations, u64 call, u64 nr_branches);
/* Folds recursion and applies the limit on depth. @callers is in @paths. */
struct path *path_table__shorten(struct path_table *paths, struct path *callers,
				 const struct pgo_opts *opts);

/*
 * Empties @counters->covered, then lists the instructions of @counter's ranges, with their counts.
 */
void context_counters__cover(struct context_counters *counters,
			     const struct sample_counter *counter);
/* Likewise, and adds the other instructions of their functions, with counts of 0. */
void context_counters__cover_functions(struct context_counters *counters,
				       const struct sample_counter *counter);

/* Adds the functions that any range, branch or calling address lies in. */
void context_counters__list_functions(struct context_counters *counters, struct function_set *set);

/*
 * For sorted counters with no contexts or ranges: adds ranges from the @addresses of plain samples,
 * or if there are none from the branches. It adds calls too, if there are no branches.
 */
void context_counters__estimate(struct context_counters *counters, const struct hash *addresses);

#endif
