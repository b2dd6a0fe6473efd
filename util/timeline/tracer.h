/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs a session and turns its events into spans. The analyses see every event, whatever the
 * filters say; those then choose among the spans, and --time clips a thread's states.
 *
 * Spans come one at a time, on any worker: roughly in the order of their ends, and one thread's
 * states in order.
 */
#ifndef PERFX_TIMELINE_TRACER_H
#define PERFX_TIMELINE_TRACER_H

#include <pthread.h>

#include "util/session/session.h"
#include "util/timeline/call.h"
#include "util/timeline/span.h"

enum trace_analysis_bit {
	TRACE_THREADS = 1 << 0,
	TRACE_REQUESTS = 1 << 1,
	TRACE_INTERRUPTS = 1 << 2,
	TRACE_LOCKS = 1 << 3,
	TRACE_CUSTOM = 1 << 4, /* implied by @span_types */
	TRACE_LOCK_RELEASES = 1 << 5,
	TRACE_CALLS = 1 << 6, /* implied by @call_types */
};

/* A kind of span that the tracer's user defines. See struct perfx_span_type for the members. */
struct span_type {
	const char *name;
	const char *start_tracepoint, *end_tracepoint;
	const char *key_field, *label_field;
};

/* Embed it in the user's state. */
struct tracer {
	unsigned int subjects;
	VEC(struct span_type) span_types; /* owned */
	VEC(struct call_type) call_types; /* likewise */
	bool is_optional;		  /* an input that lacks the subjects' events is no error */
	bool shows_later;		  /* its user applies the task filters */
	bool keeps_filtered; /* what the filters reject is delivered whole, as SPAN_FILTERED */
	bool needs_self;     /* each sample's own address */
	bool needs_stacks;
	bool describes_calls; /* a call has the text of its fields */
	bool splits_at_ticks; /* a profiling sample ends a running span, and gives it a stack */
	/* A thread that is older than the recording has states from its start. */
	bool covers_recording;

	int (*span)(struct tracer *tracer, const struct span *span);
	/* Optional. The samples that the filters keep and that no span is made from. */
	int (*sample)(struct tracer *tracer, const struct sample *sample,
		      const struct thread_runtime *runtime);

	/* For the callbacks. */
	const struct machine *machine;	     /* the one being read */
	const struct thread *unknown_thread; /* its thread with no id */
	struct worker *worker;
	/* What spans point to lives until tracer__exit(). */
	VEC(struct thread_runtime *) runtimes; /* by id */
	VEC(struct trace_analysis) analyses;   /* those of @subjects and of the types */
	struct hash names;
	pthread_mutex_t names_lock;
	struct arena arena;
};

[[nodiscard]] int tracer__run(struct tracer *tracer, struct session *session);
void tracer__exit(struct tracer *tracer);

#endif
