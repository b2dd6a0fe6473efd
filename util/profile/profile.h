/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The aggregator. A query (struct profile_opts) names the keys that keep samples apart and the
 * measures to sum, and the result is one entry for each distinct key.
 *
 * Every key has the event and the stack, and by default the thread; fields add to those. Every
 * entry sums samples and periods; a measure adds to those.
 *
 * Each worker fills its own table, so equal entries may appear more than once, and consumers merge
 * by whatever they show. Entries are in the order of their first sample, so a consumer that numbers
 * things as it meets them writes the same bytes with any number of workers.
 */
#ifndef PERFX_PROFILE_PROFILE_H
#define PERFX_PROFILE_PROFILE_H

#include "util/session/compact.h"

#define PROFILE_MAX_FIELDS 24

/* A further value that keeps samples apart. It may be a pointer that lives as long as the run. */
struct profile_field {
	/* @branch is the entry being counted in branch mode, else NULL. Called on any worker. */
	u64 (*get)(const struct profile_field *field, struct worker *worker,
		   const struct sample *sample, const struct branch *branch);
	void *context;
};

/* Further sums of each entry. They start as zeros, and must merge associatively. */
struct profile_measure {
	size_t size; /* a multiple of 8 */
	/* @branch is as for a field. Called on any worker. */
	void (*add)(const struct profile_measure *measure, void *sums, const struct sample *sample,
		    const struct branch *branch);
	/* Needed if a histogram is built, whose rows then have the sums too. */
	void (*merge)(void *sums, const void *more);
	void (*exit)(void *sums); /* optional */
	const void *context;
};

/* Which waits profile_opts.off_cpu counts. */
enum wait_kind : u8 {
	WAITS_OF_ANY_KIND,
	WAITS_FOR_CPU,	 /* on a run queue */
	WAITS_FOR_LOCKS, /* of the kernel, whether the thread spins or sleeps */
};

struct profile;

struct profile_opts {
	bool stacks;	    /* else only each sample's own address */
	bool symbols;	    /* names will be needed */
	bool by_branch;	    /* count each branch entry as a sample at its source, of period 1 */
	bool with_branches; /* likewise, beside the samples themselves */
	bool by_weight;	    /* count the sample's weight as its period */
	bool off_cpu;	    /* count the time that threads waited, in place of the samples */
	bool wall;	    /* likewise, with the time that they ran */
	enum wait_kind waits;
	bool parallelism; /* see TOOL_PARALLELISM */
	bool needs_waits; /* a field applies only with @off_cpu or @wall */
	bool keep_hidden; /* keep what the task and frame filters reject, marked as hidden */
	bool unbiased;	  /* see TOOL_UNBIASED */
	/* With @unbiased: of an entry's thread only the names are valid. */
	bool by_comm;
	bool any_thread; /* an entry may take the samples of other threads of its program */
	/*
	 * Optional: reads the result while input continues. At each checkpoint of the session, the
	 * entries hold the samples since the previous one, and are freed afterwards. So may be
	 * their threads and stacks: see history.h.
	 */
	int (*checkpoint)(struct profile *profile);
	bool (*keeps_event)(const struct evsel *evsel); /* optional: other events are ignored */
	struct profile_measure measure;			/* optional */
	size_t nr_fields;
	struct profile_field fields[PROFILE_MAX_FIELDS];
};

struct profile_entry {
	u64 samples;
	u64 period;
	u64 first : 62; /* the number of its first sample */
	u64 hidden : 1;
	u64 is_branch : 1;
	const struct thread *thread;
	const struct stack *stack;
	const struct frame *self; /* the stack's */
	const struct evsel *evsel;
	u64 fields[];
};

struct profile {
	VEC(const struct profile_entry *) entries;
	struct session *session;
	struct profile_opts opts;
	struct tool tool;
	struct profile_shard *shards; /* private, by worker */
	unsigned int nr_shards;
	size_t entry_size;	 /* with the sums of the measure and the fields */
	bool merges_threads;	 /* those with the same name */
	struct history *history; /* the samples of threads that were released, or NULL */
	struct compactor compactor;
	struct arena arena;
};

/* The sums of @profile->opts.measure, which lie just before the entry. */
static inline const void *profile__get_sums(const struct profile *profile,
					    const struct profile_entry *entry)
{
	return (const u8 *)entry - profile->opts.measure.size;
}

/* Runs the session. Call profile__exit() whatever it returns. */
[[nodiscard]] int profile__collect(struct profile *profile, struct session *session,
				   const struct profile_opts *opts);
void profile__exit(struct profile *profile);

#endif
