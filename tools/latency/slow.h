/* SPDX-License-Identifier: GPL-2.0-only */
/* The comparison of a span's slow calls with the rest. */
#ifndef PERFX_TOOLS_LATENCY_SLOW_H
#define PERFX_TOOLS_LATENCY_SLOW_H

#include "tools/latency/latency.h"

enum call_group {
	GROUP_REST,
	GROUP_SLOW,
	NR_GROUPS,
};

struct group_cost {
	double ns[NR_GROUPS]; /* for each call of the group, on average */
	u64 nr_samples[NR_GROUPS];
};

static inline double group_cost__get_extra(const struct group_cost *cost)
{
	return cost->ns[GROUP_SLOW] - cost->ns[GROUP_REST];
}

/* The time in one state, with one stack. */
struct stack_cost {
	struct group_cost cost;
	const struct stack *stack; /* NULL if it was not recorded */
	u32 depth;		   /* its frames up to the span's function */
	enum span_kind state;
	struct candidate *candidate;
};

/* The time in one state that one function is responsible for. */
struct candidate {
	struct group_cost cost;
	const char *function, *dso; /* NULL if unknown */
	enum span_kind state;
	const struct stack_cost *heaviest; /* the stack with the most extra time, or NULL */
	u64 nr_slow_calls;		   /* in which it occurs */
	bool is_cause;
	const struct thread_call *last_call; /* private */
};

struct comparison {
	struct latency_row *row;
	u64 nr_calls[NR_GROUPS];
	u64 threshold_ns;		    /* the shortest slow call */
	struct group_cost total, running;   /* of whole calls, and of their time on a CPU */
	double unsampled_extra_ns;	    /* extra running time that no sample accounts for */
	struct hash stacks;		    /* of struct stack_cost */
	VEC(struct candidate *) candidates; /* with the most extra time first */
	/* private */
	struct hash candidate_table;
	const char *function; /* that the span probes, or NULL */
	bool is_in_program;
};

/* A group may be empty, and there are then no candidates. */
void comparison__init(struct comparison *comparison, const struct latency *latency,
		      struct latency_row *row);
void comparison__exit(struct comparison *comparison);

#endif
