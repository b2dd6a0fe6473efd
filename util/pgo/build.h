/* SPDX-License-Identifier: GPL-2.0-only */
/* From ranges and branches to a compiler profile, stage by stage. */
#ifndef PERFX_PGO_BUILD_H
#define PERFX_PGO_BUILD_H

#include "util/pgo/counters.h"
#include "util/pgo/pgo.h"
#include "util/pgo/probes.h"

/* Counts by source line, for LLVM. */
void pgo_profile__add_lines(struct pgo_profile *profile, struct context_counters *counters);

/* Counts by source line, for @version of GCC's format. @counters must have no contexts. */
void pgo_profile__add_gcc_lines(struct pgo_profile *profile, struct context_counters *counters,
				enum gcov_version version);
/* The version that the compiler of the most executed code reads; by default the newest. */
enum gcov_version context_counters__select_gcov_version(const struct context_counters *counters);

/* Reads the probes of @functions. Returns NULL, or what is wrong with them. */
const char *probes__load(struct probes *probes, struct program *program,
			 const struct function_set *functions);
/* For @counters with no contexts. */
void pgo_profile__add_probes(struct pgo_profile *profile, struct context_counters *counters,
			     const struct probes *probes);
/* For those with contexts, after context_counters__list_functions(). */
void pgo_profile__add_probe_contexts(struct pgo_profile *profile, struct context_counters *counters,
				     const struct probes *probes);

/* The node of @leaf under the named @callers. Those of the callers are kept in their paths. */
struct pgo_node *pgo_profile__context(struct pgo_profile *profile, struct path *callers,
				      const struct name *leaf);

/*
 * Decides which contexts the compiler should inline, and merges the others into their functions'
 * base profiles. @functions are those whose code gives the sizes.
 * Returns the thresholds that the profile had before.
 */
struct pgo_summary pgo_profile__preinline(struct pgo_profile *profile, const struct pgo_opts *opts,
					  struct program *program,
					  const struct function_set *functions,
					  const struct probes *probes);
/* Returns @summary with the hot and cold counts of @opts where it has them. */
struct pgo_summary pgo_summary__override(struct pgo_summary summary, const struct pgo_opts *opts);

/*
 * Raises each line, except those of inlined copies, to the sum of its calls. If asked, makes totals
 * the sums of their lines.
 */
void pgo_profile__finalize_counts(struct pgo_profile *profile, bool update_totals);
/* Cuts the contexts with a total under @threshold to their last frames, or drops them. */
void pgo_profile__trim_cold_contexts(struct pgo_profile *profile, const struct pgo_opts *opts,
				     u64 threshold);
/* Turns a profile of contexts into a plain one, in which each lies inside its caller. */
void pgo_profile__nest(struct pgo_profile *profile, bool copy_to_bases);
/* Drops the functions that every source file has its own of, under one name. */
void pgo_profile__drop_ambiguous(struct pgo_profile *profile);

/* A jump between functions, whose frame is missing from call chains. */
struct tail_call {
	u64 address;
	const struct tail_call *next;
};

struct tail_calls;

/* @counters must be sorted. */
struct tail_calls *tail_calls__new(struct context_counters *counters);
void tail_calls__delete(struct tail_calls *graph);

/*
 * The jumps that lead from the call at @call to @goal, if only one chain does. @goal may be NULL.
 * Any thread may ask.
 */
const struct tail_call *tail_calls__between(struct tail_calls *graph, u64 call,
					    const struct function *goal);

/* How many bytes of machine code a function took, alone and wherever it was inlined. */
struct sizes {
	/*
	 * A profile turned inside out: a base is a function, a child is its copy in a caller, and
	 * @total is a size if @has_samples. The owner frees it.
	 */
	struct pgo_profile copies;
	/* In llvm-profgen, a function with no code of its own has the size of this one. */
	const struct pgo_node *first;
};

/* @probes may be NULL. */
void sizes__measure(struct sizes *sizes, struct program *program,
		    const struct function_set *functions, const struct probes *probes);
/* The size of the copy whose inlining is most like @context, or else of any copy. */
u64 sizes__find(const struct sizes *sizes, const struct pgo_node *context);

#endif
