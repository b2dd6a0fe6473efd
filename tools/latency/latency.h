/* SPDX-License-Identifier: GPL-2.0-only */
/* The calls of a recording, summed for each span, and the views of them. */
#ifndef PERFX_TOOLS_LATENCY_LATENCY_H
#define PERFX_TOOLS_LATENCY_LATENCY_H

#include "tools/latency/spans.h"
#include "util/base/quantiles.h"
#include "util/cli/table.h"
#include "util/timeline/tracer.h"

#define LATENCY_VIEWS "summary|histogram|slow|longest"

enum latency_view {
	VIEW_SUMMARY,
	VIEW_HISTOGRAM,
	VIEW_SLOW,
	VIEW_LONGEST,
};

struct latency_opts {
	int view;
	enum table_format format;
	unsigned int top; /* 0 if it was not given */
	/* A call is slow if it lasts @slow_ns or more. If that is 0, a share of the calls is. */
	u64 slow_ns;
	double slow_percent;
	bool shows_all;
};

/* The buckets of the histogram start at 0, 1, 2, 5, 10, 20 and so on, in nanoseconds. */
#define NR_BUCKETS 59

/* Elapsed time, and the part of it in each known state. */
struct call_times {
	u64 total_ns, state_ns[SPAN_UNKNOWN];
};

/* For the slow view. */
struct thread_call {
	u64 start, duration, running_ns;
	const struct thread_runtime *runtime;
};

/* One row: a function, one system call, or a pair. */
struct latency_row {
	const char *name;
	const struct call_type *type;
	bool is_selected;
	u64 count, sum_ns;
	struct call_times times; /* the time of a recursive call is not counted again */
	bool has_states;	 /* those of every call are known */
	u64 nr_recursive, nr_no_end, nr_no_start, nr_lost;
	struct quantiles quantiles;
	u64 buckets[NR_BUCKETS];
	VEC(struct thread_call) calls; /* the outermost ones that lie in one thread */
};

/* A timer sample, which stands for @duration, or a wait. */
struct activity {
	u64 time, duration;
	const struct stack *stack;
	enum span_kind state;
};

DEFINE_VEC(activities, struct activity);

/* Each list is in time order. */
struct thread_activity {
	struct activities samples, waits;
};

struct long_call {
	struct span span;
	const struct latency_row *row;
};

struct latency {
	const struct latency_opts *opts;
	struct span_specs *specs;
	struct session *session;
	struct tracer tracer;
	bool has_states;		     /* the recording shows context switches */
	VEC(struct latency_row *) rows;	     /* the selected ones, with the most time first */
	VEC(struct thread_activity) threads; /* by runtime id, for the slow view */
	VEC(struct long_call) longest;	     /* in order, for the longest view */
	/* private */
	struct hash row_table, nested_calls;
	u64 shortest_kept_ns, nr_waits, nr_missing_wakeups;
	struct arena arena;
};

/* Set the first three members. Call latency__exit() whatever this returns. */
[[nodiscard]] int latency__collect(struct latency *latency);
void latency__exit(struct latency *latency);

/* Whether the time of @call is divided into states. */
bool latency__has_call_states(const struct latency *latency, const struct span *call);
u64 get_bucket_start(size_t index);

/* tables.c */
int latency__print_summary(struct latency *latency, struct output *output);
int latency__print_histogram(struct latency *latency, struct output *output);
int latency__print_longest(struct latency *latency, struct output *output);

/* For the views. */
void latency__begin_table(const struct latency *latency, struct table *table, struct output *output,
			  const char *columns);
/* A cell with the innermost @depth frames of @stack, the outermost first. @stack may be NULL. */
void latency__add_stack(const struct latency *latency, struct table *table,
			const struct stack *stack, u32 depth);
/* Appends a duration with its unit. */
void format_duration(struct buf *out, double ns);

/* slow-view.c. @flame_graph may be NULL. */
int latency__print_slow(struct latency *latency, struct output *output, struct output *flame_graph);

#endif
