/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording summed by function, and within each function by address. */
#ifndef PERFX_ANNOTATE_HOTSPOTS_H
#define PERFX_ANNOTATE_HOTSPOTS_H

#include "util/profile/hist.h"

/* What one event says of one instruction. */
struct metrics {
	struct cost cost;
	u64 latency, nr_latencies; /* the sum of the samples' weights, and how many had one */
	/* From branch stacks and SPE. A run is a range of code that was seen to execute. */
	u64 nr_range_starts, runs_ended;
	u64 taken, mispredicted;
	u64 cycles, nr_timed; /* that the runs which end here took, and how many of them say */
};

void metrics__add(struct metrics *sum, const struct metrics *more);

struct hotspot {
	u64 offset; /* from the start of the function */
	u32 event;
	struct metrics metrics;
	struct site *site;
};

/* A function that has samples. One of several inputs is added up if its binary is the same. */
struct hot_function {
	struct dso *dso;
	const struct symbol *symbol;
	VEC(struct hotspot) spots; /* in no order; one offset may have several */
	struct cost costs[];	   /* by event */
};

struct hotspots {
	VEC(struct hot_function *) functions; /* the hottest first */
	VEC(struct hist_event) events;	      /* as session__event() has them */
	/* What hotspots__collect() left out, since no file has its code. */
	u64 nr_without_code;
	const struct dso *without_code; /* one of them; the kernel, if it is one */
	/* private */
	VEC(const struct frame *) missing_code;
	struct hash table;
};

/* Runs the session. Call hotspots__exit() whatever it returns. */
[[nodiscard]] int hotspots__collect(struct hotspots *hotspots, struct session *session);
/* For a session that has run already. A profile has costs, but no other metrics. */
void hotspots__from_profile(struct hotspots *hotspots, const struct profile *profile);
void hotspots__exit(struct hotspots *hotspots);

/* The function that holds @frame, or NULL if it has no samples of its own. */
const struct hot_function *hotspots__find(const struct hotspots *hotspots,
					  const struct frame *frame);

/* @requested may be a name, mangled or not, a glob, or lack its scope and parameters. */
bool hot_function__is_named(const struct hot_function *function, const char *requested);
/* Whether @function has samples in a function of that name which was inlined into it. */
bool hot_function__has_inlined(const struct hot_function *function, const char *requested);

/*
 * The binary with no file that has samples in the function @requested. Else one that may, since its
 * samples have no names; then *@is_exact is false. Else NULL.
 */
const struct dso *hotspots__find_missing_code(const struct hotspots *hotspots,
					      const char *requested, bool *is_exact);

#endif
