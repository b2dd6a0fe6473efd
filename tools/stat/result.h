/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts as they are reported: scaled, added up by CPU or thread, and averaged over runs. */
#ifndef PERFX_TOOLS_STAT_RESULT_H
#define PERFX_TOOLS_STAT_RESULT_H

#include "tools/stat/counts.h"
#include "util/base/buf.h"

/* Files store these values. The first four are those of perf's STAT_CONFIG record. */
enum aggregation {
	AGGREGATE_BY_CPU,
	AGGREGATE_ALL,
	AGGREGATE_BY_SOCKET,
	AGGREGATE_BY_DIE,
	AGGREGATE_BY_CORE,
	AGGREGATE_BY_THREAD,
	AGGREGATE_BY_NODE,
	NR_AGGREGATIONS,
};

static inline bool aggregation__needs_topology(enum aggregation aggregation)
{
	return aggregation > AGGREGATE_ALL && aggregation != AGGREGATE_BY_THREAD;
}

struct stat_result_opts {
	enum aggregation aggregation;
	bool scales;		/* multiplexed counts, to the time that they were enabled */
	bool merges_core_types; /* of a hybrid CPU */
};

/* Welford's running mean. */
struct running_mean {
	double mean;
	double squares; /* of the distances from @mean */
};

struct stat_row_key {
	u32 event;  /* an index into the set's events */
	s32 ids[3]; /* a CPU, a thread's index or a node; or a socket, a die and a core */
};

struct stat_row {
	struct stat_row_key key;
	u32 nr_cpus;
	struct running_mean count;
	double enabled, running; /* summed over the runs */
	bool is_unknown;	 /* in some run, the event never got onto the PMU */
	/* private: the run that is being added */
	struct {
		double value, enabled, running;
		double covered; /* the part of @enabled whose counters ran at all */
	} current;
};

struct stat_result {
	const struct stat_set *set;
	struct stat_result_opts opts;
	VEC(struct stat_row *) rows; /* in perf's order */
	bool has_core_types;
	u32 nr_runs;
	struct running_mean elapsed; /* in nanoseconds */
	/* private */
	struct event_family *families; /* by event */
	struct hash by_key, coverage;
};

enum reading {
	READING_DELTA,
	READING_TOTAL,
};

/* @set has all its events by now. A zeroed result may be passed to stat_result__exit(). */
void stat_result__init(struct stat_result *result, const struct stat_set *set,
		       const struct stat_result_opts *opts);
/* Adds the set's present counts as one more run. */
void stat_result__add_run(struct stat_result *result, enum reading reading, u64 elapsed_ns);
/* Forgets the runs. */
void stat_result__reset(struct stat_result *result);
void stat_result__exit(struct stat_result *result);

/* Returns the row of another @event for the same CPUs or thread as @row, or NULL. */
const struct stat_row *stat_result__find_sibling(const struct stat_result *result,
						 const struct stat_row *row, u32 event);
/* Appends the name of @row's event, which depends on what was merged. */
void stat_result__format_name(const struct stat_result *result, const struct stat_row *row,
			      struct buf *out);
/* The standard error of @mean, which is one of @result's. */
double stat_result__get_error(const struct stat_result *result, const struct running_mean *mean);

static inline const struct stat_event *stat_result__get_event(const struct stat_result *result,
							      const struct stat_row *row)
{
	return &result->set->events.at[row->key.event];
}

static inline bool stat_row__is_counted(const struct stat_row *row)
{
	return row->running && !row->is_unknown;
}

#endif
