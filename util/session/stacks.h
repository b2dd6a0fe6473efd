/* SPDX-License-Identifier: GPL-2.0-only */
/* One worker's table of the call stacks that it has seen. */
#ifndef PERFX_SESSION_STACKS_H
#define PERFX_SESSION_STACKS_H

#include "util/session/session.h"

struct stacks *stacks__new(struct session *session, unsigned int tool_flags);
void stacks__delete(struct stacks *stacks);

/* Frees all that depends on the addresses of maps. The stacks' counts move to @retainer. */
void stacks__forget(struct stacks *stacks, struct stacks *retainer);

struct site_counter {
	const struct frame *frame; /* any one of the site's, or NULL if it has no samples */
	u64 nr_samples;
	u64 nr_ticks; /* those of cpu-clock and task-clock */
};

/* Adds each sample so far to the counter of its own address, in an array by site id. */
void stacks__count_by_site(const struct stacks *stacks, struct site_counter *counters);

struct stack_ending {
	const struct dso *dso; /* the binary that caused it, or NULL */
	u64 end;	       /* enum unwind_end */
};

/* Maps each struct stack_ending of its unwound stacks to a u64, their number of samples. */
const struct hash *stacks__endings(const struct stacks *stacks);
/* Adds to the u64 in @counters of each struct dso * the samples whose frame pointers end there. */
void stacks__count_by_root(const struct stacks *stacks, struct hash *counters);

struct caller_counter {
	u64 nr_samples;
	const struct stack *last_stack; /* private: a stack counts once, however often it recurs */
};

/*
 * Adds to each struct caller_counter of @counters, by struct dso *, the samples with a caller
 * there.
 */
void stacks__count_by_caller(const struct stacks *stacks, struct hash *counters);

typedef void count_by_dso_fn(const struct stacks *stacks, struct hash *counters);
/*
 * Runs one of the two functions above for every worker's stacks, in parallel. The values of
 * @counters start with a u64, which must be 0 and becomes the sum.
 */
void session__count_by_dso(const struct session *session, count_by_dso_fn *count,
			   struct hash *counters);

/* The samples whose stack has has_missing_caller. */
u64 stacks__nr_without_caller(const struct stacks *stacks);
/* The samples of events that record no call chain. */
u64 stacks__nr_without_chain(const struct stacks *stacks);

/*
 * Finding a sample's stack mostly waits for memory, so it is done in phases, and a caller runs each
 * phase for a group of samples.
 */
struct stack_lookup {
	struct sample *sample;
	struct digest digest; /* stands for the stack */
	/* private */
	const unaligned_u64 *words; /* the raw chain */
	u32 nr_words;
	u8 user_flags; /* FRAME_UNWOUND, or 0 */
	u8 end;	       /* enum unwind_end */
};

#define LOOKUP_GROUP_SIZE 16

/* Ends the lookups of the group before. */
void stacks__start_group(struct stacks *stacks);
/* @sample must have its thread. */
void stacks__start_lookup(struct stacks *stacks, struct sample *sample,
			  struct stack_lookup *lookup);
/* Gives each lookup's sample its stack. */
void stacks__finish_lookups(struct stacks *stacks, const struct stack_lookup *group, size_t nr);
/* Tells the summary of @nr samples, whose stack came from @stacks. */
void stacks__count(struct stacks *stacks, const struct stack *stack, const struct evsel *evsel,
		   u64 nr);

#endif
