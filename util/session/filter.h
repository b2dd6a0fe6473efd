/* SPDX-License-Identifier: GPL-2.0-only */
/* The filters that every command shares. An empty one keeps everything. */
#ifndef PERFX_SESSION_FILTER_H
#define PERFX_SESSION_FILTER_H

#include "util/session/machine.h"
#include "util/symbol/frame.h"

/* The options, as the user wrote them. */
struct filter_opts {
	struct list events, comms, pids, tids, dsos, symbols;
	const char *cpus;
	const char *time;
};

/* Appends the filters as options, such as "--tid 7 --time 1,2". --event is left out. */
void filter_opts__format(const struct filter_opts *opts, struct buf *out);

struct filter;

[[nodiscard]] int filter__new(struct filter **filter, const struct filter_opts *opts,
			      struct diag *diag);
void filter__delete(struct filter *filter);

/* Sets up for the next input: a percentage of time depends on it. */
int filter__start_input(struct filter *filter, const struct machine *machine);
bool filter__is_empty(const struct filter *filter);
bool filter__needs_frames(const struct filter *filter);

/* --event, --cpu and --time: these choose which part of the recording is looked at. */
bool filter__keeps_event(const struct filter *filter, const struct evsel *evsel);
bool filter__keeps_cpu(const struct filter *filter, s32 cpu);
bool filter__keeps_moment(const struct filter *filter, s32 cpu, u64 time);
/* Narrows a range to its first part within --time. Returns false if it has none. */
bool filter__clip_time(const struct filter *filter, u64 *start, u64 *end);
/* --comms, --pid, --tid, --dsos and --symbols: these choose what is shown of that part. */
bool filter__keeps_task(const struct filter *filter, s32 pid, s32 tid, const char *comm);
bool filter__keeps_frame(const struct filter *filter, const struct frame *frame);
/* After the last input: reports the names in a list that matched nothing while others did. */
void filter__warn_of_unmatched_names(const struct filter *filter);

#endif
