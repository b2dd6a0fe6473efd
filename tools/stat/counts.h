/* SPDX-License-Identifier: GPL-2.0-only */
/* The raw counts of a set of events, whether they come from the kernel or from a file. */
#ifndef PERFX_TOOLS_STAT_COUNTS_H
#define PERFX_TOOLS_STAT_COUNTS_H

#include "util/event/evsel.h"

#define COMM_SIZE 16

/* What the kernel reports. @running is less than @enabled if the event had to share the PMU. */
struct count {
	u64 value;
	u64 enabled, running; /* in nanoseconds */
};

/* One event on one CPU, for one thread, or both. */
struct stat_counter {
	s32 cpu;	    /* -1 for any */
	u32 thread;	    /* an index into the set's threads */
	struct count total; /* over all runs so far */
	struct count delta; /* since the previous reading */
};

struct stat_event {
	const struct evsel *evsel;
	const char *pmu;		   /* may be NULL */
	const char *cgroup;		   /* likewise */
	const char *unit;		   /* may be empty */
	double scale;			   /* from a count to @unit */
	u32 leader;			   /* an index into the set's events */
	VEC(struct stat_counter) counters; /* none if the event is not supported */
};

struct stat_thread {
	s32 tid; /* -1 for whatever runs on a CPU */
	char comm[COMM_SIZE + 1];
};

struct cpu_location {
	s32 socket, die, core, node;
};

/* A zeroed set is empty. */
struct stat_set {
	VEC(struct stat_event) events;
	VEC(struct stat_thread) threads;
	VEC(struct cpu_location) cpus; /* by CPU; only filled in if the aggregation needs it */
	struct evlist evlist;
	struct arena arena; /* for strings */
};

/* The result is valid until the next event is added. */
struct stat_event *stat_set__add_event(struct stat_set *set, const struct perf_event_attr *attr,
				       const char *name);
void stat_set__exit(struct stat_set *set);

/* Takes a new reading, which includes all earlier ones. */
void stat_counter__update(struct stat_counter *counter, struct count total);

static inline bool stat_set__is_cpu_wide(const struct stat_set *set)
{
	return set->threads.nr && set->threads.at[0].tid == -1;
}

/* Whether the raw count is in nanoseconds. */
static inline bool stat_event__is_time(const struct stat_event *event)
{
	return evsel__is_clock(event->evsel) || (!strcmp(event->unit, "ns") && event->scale == 1);
}

#endif
