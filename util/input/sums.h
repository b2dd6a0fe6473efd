/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The source behind another tool's profile. Such a file holds sums: each has a stack with its
 * names, and stands for many samples whose times are gone. A reader parses the whole file when it
 * is opened, and adds its events and sums here.
 */
#ifndef PERFX_INPUT_SUMS_H
#define PERFX_INPUT_SUMS_H

#include "util/event/sample.h"
#include "util/input/input.h"

/* Of a profile once it is decompressed. It is also protobuf's limit. */
#define PROFILE_MAX_SIZE (2 * GiB)

/* Where samples were taken. Absent ids are -1, and absent names NULL. */
struct sum_origin {
	const struct named_stack *stack;
	const char *comm, *process_comm;
	s32 pid, tid, cpu;
};

struct stack_sum {
	const struct sum_origin *origin;
	const struct evsel *evsel;
	u64 period;
	u64 nr_samples; /* 0 if unknown */
};

struct sums_source {
	struct source source;
	struct input *input;
	struct arena arena; /* for the reader's origins, stacks, frames and strings */
	VEC(struct stack_sum) sums;
	bool has_comms; /* some origin has a name */
	/* private */
	size_t nr_read;
	struct hash comms; /* a pid and a tid, to the name that the session has */
};

/* Gives @input an empty source, which it owns, and loads the rest of its stream into @bytes. */
int sums_source__open(struct sums_source **sums, struct input *input, struct buf *bytes);

/* @is_time says that periods are in nanoseconds. @fields are further PERF_SAMPLE_* bits. */
struct evsel *sums_source__add_event(struct sums_source *sums, const char *name, bool is_time,
				     u64 fields);
/* Returns an origin with no task, whose stack is a copy of @frames, leaf first. */
struct sum_origin *sums_source__new_origin(struct sums_source *sums,
					   const struct named_frame *const *frames,
					   size_t nr_frames);
/* After the last sum: fails if the periods or the counts of an event overflow when added. */
int sums_source__check_totals(const struct sums_source *sums);

#endif
