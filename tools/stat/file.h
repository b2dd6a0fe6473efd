/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The file of perf stat record is a perf.data with no samples. THREAD_MAP, CPU_MAP and STAT_CONFIG
 * records describe the measurement, and EVENT_UPDATE records give units and scales. Then come
 * rounds: a STAT record with the count so far of each counter, and a STAT_ROUND record with the
 * time. A round is one interval of -I, or else a whole run.
 *
 * perf records one run. We write a round for each run of -r, with counts that go on accumulating.
 * What the format has no record for goes in the obsolete EVENT_TYPE record, which perf skips:
 * STAT_NOTE_TAG, a u64 kind and a u64 value.
 */
#ifndef PERFX_TOOLS_STAT_FILE_H
#define PERFX_TOOLS_STAT_FILE_H

#include "tools/stat/counting.h"
#include "util/input/input.h"
#include "util/record/writer.h"

#define STAT_NOTE_TAG "PERFXSTA"

enum round_kind {
	ROUND_INTERVAL,
	ROUND_FINAL,
};

enum stat_note {
	/* perf's own numbers, beyond the first four, differ among its versions. */
	STAT_NOTE_AGGREGATION,
	STAT_NOTE_CGROUP, /* the value is an event's index, and a name follows */
	STAT_NOTE_STATUS, /* of the command; it precedes a run's round, or follows the intervals */
	STAT_NOTE_RUNS,	  /* the number that -r asked for */
	STAT_NOTE_DEFAULT_EVENTS, /* 1 if the user named no event */
};

struct stat_writer {
	struct writer writer;
	/* private */
	const struct counting *counting;
	struct features features;
	VEC(u64) ids; /* by event */
	struct buf records;
	bool is_committed;
};

/* After writer__open(), and once @counting is open. */
[[nodiscard]] int stat_writer__begin(struct stat_writer *writer, const struct counting *counting);
void stat_writer__add_status(struct stat_writer *writer, int status);
/* Adds the set's counts. An interval is written at once, and whole runs only at the end. */
[[nodiscard]] int stat_writer__add_round(struct stat_writer *writer, u64 time_ns);
/* Without this call, whole runs are dropped and an older file stays. */
[[nodiscard]] int stat_writer__finish(struct stat_writer *writer);
void stat_writer__close(struct stat_writer *writer);

/* Embed it in the user's state, zeroed but for the callbacks. */
struct stat_reader {
	/* Before the first round, once @set has its events. */
	int (*begin)(struct stat_reader *reader);
	/* @set has the counts of a round of @length_ns, which ended @time_ns into its run. */
	int (*finish_round)(struct stat_reader *reader, u64 time_ns, u64 length_ns);
	/* Optional. After the last round, if there was one. */
	int (*end)(struct stat_reader *reader);

	struct input input;
	struct stat_set set;
	struct stat_result_opts opts; /* as recorded */
	bool has_intervals, has_repeats, has_default_events;
	int status;  /* the command's; 0 if it was not recorded */
	u64 time_ns; /* of the latest round */
	/* private */
	struct buf header; /* the records before the first round */
	struct hash counter_indexes;
	u64 nr_rounds;
	size_t next_event; /* after that of the latest count; 0 between rounds */
	bool has_events;
	int err;
};

/* Reads the file to its end, and frees all that the reader holds. */
[[nodiscard]] int stat_reader__read(struct stat_reader *reader, const char *path,
				    struct diag *diag);

static inline bool input__has_counts(const struct input *input)
{
	return input->stats.records[PERF_RECORD_STAT_CONFIG];
}

#endif
