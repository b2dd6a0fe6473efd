/* SPDX-License-Identifier: GPL-2.0-only */
/* What the analyses of util/timeline share while they process one input. */
#ifndef PERFX_TIMELINE_TRACE_STATE_H
#define PERFX_TIMELINE_TRACE_STATE_H

#include "util/timeline/pending.h"
#include "util/timeline/trace-event.h"

#define TASK_COMM_LEN	     16
#define TRACE_MAX_CPUS	     65536
#define TRACE_MAX_INTERRUPTS 4 /* nested on one CPU */

extern const struct handler sched_handlers[], block_handlers[], irq_handlers[], lock_handlers[];
extern const struct handler lock_release_handlers[];

struct trace_analysis {
	enum trace_analysis_bit bit;
	const struct handler *handlers;
	const char *name;
	const char *needs[2][2]; /* all the tracepoints of either row */
	const char *preset;	 /* for perfx record; may be NULL */
	const char *events;	 /* for perf record */
};

/* custom.c: returns the analysis of @tracer->span_types.at[@index]. */
struct trace_analysis tracer__create_custom_analysis(struct tracer *tracer, u32 index);

/* call.c: likewise for @tracer->call_types. */
struct trace_analysis tracer__create_call_analysis(struct tracer *tracer, u32 index);

struct cpu {
	u64 last_event, last_switch;
	struct thread_runtime *current; /* NULL if idle or unknown */
	bool is_idle;
	/*
	 * The last firing of a tracepoint that has copies, and a bit for each copy that reported
	 * it.
	 */
	u64 last_firing;
	u8 copies_seen;
	u32 nr_interrupts;
	struct span interrupts[TRACE_MAX_INTERRUPTS]; /* the innermost last */
};

/* A time in which events may be missing. */
struct gap {
	u64 start, end;
};

/* Of the spans that were delivered. */
struct span_stats {
	u64 nr_spans;
	u64 state_ns, unknown_ns;
	u64 nr_waits, nr_waits_without_wakeup, nr_stackless_waits;
	u64 nr_pairs, nr_unpaired;
};

/* Spans that wait until it is known whether a gap touches them. */
struct span_queue {
	VEC(struct span) spans;
	size_t nr_queued;     /* by the last delivery */
	VEC(struct gap) gaps; /* sorted and disjoint */
	struct span_stats stats;
};

struct recent_tid {
	struct thread_runtime **slot;
	s32 tid;
};

struct tid_table {
	struct hash slots;
	struct recent_tid recent[1024]; /* a cache, since each event looks up several ids */
};

struct trace_state {
	struct tracer *tracer;
	struct machine *machine;
	const struct filter *filter;
	bool is_filtered;
	int err; /* the first from a callback */

	VEC(struct cpu *) cpus;
	struct tid_table by_kernel_tid, by_sample_tid; /* the second is used with pid namespaces */
	struct pending inserted, issued, locks, custom_spans, keyed_calls;
	struct hash open_calls; /* by type and thread */
	struct span_queue queue;
	size_t first_runtime;
	u64 start, now; /* the times of the first event and of the current one */
	bool has_ticks;

	/* What the input has shown of itself so far. */
	bool is_system_wide;
	bool has_pid_namespace;
	bool has_switch_tracepoint, has_switch_records, has_task_records;
};

struct cpu *trace_state__add_cpu(struct trace_state *trace_state, s32 number);

/* NULL if @number is absent or absurd. */
static inline struct cpu *trace_state__cpu(struct trace_state *trace_state, s32 number)
{
	if (likely((u32)number < trace_state->cpus.nr && trace_state->cpus.at[number]))
		return trace_state->cpus.at[number];
	return trace_state__add_cpu(trace_state, number);
}

const struct thread_runtime *trace_state__get_event_owner(struct trace_state *trace_state,
							  const struct trace_event *event);
/* A span that starts at the sample of @event, and belongs to its thread. */
struct span trace_state__start_span(struct trace_state *trace_state, enum span_kind kind,
				    const struct trace_event *event);

/* hints.c: fails if the input lacks the events of an analysis, and warns if it lacks some. */
int trace_state__check_events(const struct trace_state *trace_state);
/* The online CPUs that a recording of whole CPUs does not cover; 0 if that is unknown. */
u32 trace_state__nr_cpus_left_out(const struct trace_state *trace_state);

/* queue.c */
/* Returns the queue's copy, which may be changed until the next call. */
struct span *trace_state__add_span(struct trace_state *trace_state, const struct span *span);
/* Adds @started, which @event ends. If @event was subsampled, the real end is unknown. */
void trace_state__end_span(struct trace_state *trace_state, const struct span *started,
			   const struct trace_event *event);
/* Adds the instant of a span whose other event is missing, as @flag says. */
void trace_state__add_unpaired(struct trace_state *trace_state, const struct span *span,
			       unsigned int flag);
/* Adds @span to @pending. An earlier span with the same @key is then unpaired. */
void trace_state__replace_pending(struct trace_state *trace_state, struct pending *pending,
				  struct pending_key key, const struct span *span);
/* When a loss that is reported now, by no known CPU, is taken to have begun. */
u64 trace_state__get_unknown_cpu_loss_start(const struct trace_state *trace_state);
void trace_state__add_gap(struct trace_state *trace_state, u64 start);
/* Whether events may have been lost from @time on. */
bool trace_state__has_gap_since(const struct trace_state *trace_state, u64 time);
/* The start of the first such gap, or else the present. */
u64 trace_state__get_next_gap(const struct trace_state *trace_state, u64 time);
void trace_state__flush_spans(struct trace_state *trace_state);

/* thread-runtime.c. These return NULL for the idle task and for tid -1. */
/* By an id from a tracepoint's fields. It takes @comm, if that is present. */
struct thread_runtime *trace_state__find_thread(struct trace_state *trace_state, s32 tid,
						const char *comm);
struct thread_runtime *trace_state__by_sample_tid(struct trace_state *trace_state, s32 tid);
/* The thread that a sample or record was written by. */
struct thread_runtime *trace_state__owner(struct trace_state *trace_state,
					  const struct thread *thread);
/* The same, where a tracepoint says that the kernel calls it @tid. */
struct thread_runtime *trace_state__owner_as(struct trace_state *trace_state,
					     const struct thread *thread, s32 tid,
					     const char *comm);
/* Gives the ids of @old to a new thread. */
struct thread_runtime *trace_state__renew(struct trace_state *trace_state,
					  struct thread_runtime *old);
void trace_state__change_tid(struct trace_state *trace_state, struct thread_runtime *runtime,
			     s32 tid);

/* states.c. Where @runtime may be NULL, it is the idle task. */
struct thread_runtime *trace_state__process_fork(struct trace_state *trace_state,
						 struct thread_runtime *runtime);
void trace_state__end_thread(struct trace_state *trace_state, struct thread_runtime *runtime);
void trace_state__process_sample(struct trace_state *trace_state, const struct trace_event *event);
void trace_state__wake(struct trace_state *trace_state, struct thread_runtime *runtime, s32 cpu);
void trace_state__switch_in(struct trace_state *trace_state, struct thread_runtime *runtime,
			    s32 number);
void trace_state__switch_out(struct trace_state *trace_state, struct thread_runtime *runtime,
			     s32 number, char state, const struct stack *stack);
void trace_state__evict(struct trace_state *trace_state, struct cpu *cpu, s32 number,
			const struct thread_runtime *runtime);
void trace_state__lose_cpu(struct trace_state *trace_state, struct cpu *cpu);
void trace_state__end_states(struct trace_state *trace_state);

/* call.c: at the end of the input, ends the open calls as unpaired; and then frees their tables. */
void trace_state__abandon_all_calls(struct trace_state *trace_state);
void trace_state__release_calls(struct trace_state *trace_state);

/* irq.c: ends the interrupts of @cpu from @depth inwards as unpaired. */
void trace_state__abandon_interrupts(struct trace_state *trace_state, struct cpu *cpu, u32 depth);

/* sched.c */
void sched__process_record(struct trace_state *trace_state, const struct trace_event *event);

#endif
