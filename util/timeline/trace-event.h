/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The analyses must process events in order, on one thread. So workers first decode each sample or
 * record into a struct trace_event: its time, thread, CPU and the fields that its handler reads.
 * The serial stage then parses nothing.
 */
#ifndef PERFX_TIMELINE_TRACE_EVENT_H
#define PERFX_TIMELINE_TRACE_EVENT_H

#include "util/timeline/tracer.h"
#include "util/tracepoint/field.h"

struct trace_state;
struct trace_event;

/* An absent value is 0, or NULL. Equal texts are one pointer, and live as long as the tracer. */
union trace_event_value {
	u64 number;
	const char *text;
};

/* How an analysis reads one tracepoint. */
struct handler {
	const char *tracepoint; /* NULL ends a table */
	void (*handle)(struct trace_state *trace_state, const struct trace_event *event);
	u32 nr_needed; /* a sample that lacks one of the first so many fields is unreadable */
	u32 texts;     /* a bit for each field that is text */
	const char *fields[FIELD_SET_SIZE];
	bool needs_context; /* for TRACE_EVENT_IN_INTERRUPT */
	u32 span_type;	    /* of a SPAN_CUSTOM or a SPAN_CALL */
	bool is_full_name;  /* @tracepoint is the whole name of an event */
};

enum trace_event_kind : u8 {
	TRACE_EVENT_SAMPLE,	  /* with a @handler, the values are its fields */
	TRACE_EVENT_UNREADABLE,	  /* a sample that lacks a field */
	TRACE_EVENT_MISSING_TIME, /* a sample that has fields, but no time */
	TRACE_EVENT_RECORD,	  /* the values are those of enum record_value */
};

enum record_value {
	RECORD_PID,
	RECORD_TID,
	RECORD_COMM
}; /* of FORK, EXIT and COMM alone */

enum trace_event_flags {
	TRACE_EVENT_IS_TICK = 1 << 0, /* of an event that samples the running code evenly */
	TRACE_EVENT_IS_CONTEXT_SWITCH = 1 << 1, /* the software event */
	TRACE_EVENT_IN_INTERRUPT = 1 << 2,
	TRACE_EVENT_SKIPS = 1 << 3, /* a tracepoint that fired more often than it was sampled */
	TRACE_EVENT_HAS_SAMPLE = 1 << 4, /* the values are a struct sample, for the tracer's user */
};

/* The bits above the flags number the copies of a tracepoint that was opened more than once. */
#define TRACE_EVENT_COPY_SHIFT 5
#define TRACE_EVENT_MAX_COPY   7

struct trace_event {
	u64 time;
	const struct thread *thread; /* may be NULL in a record */
	union {
		struct {
			const struct handler *handler; /* or NULL */
			const struct stack *stack;
		};
		struct {
			u32 type; /* PERF_RECORD_* */
			u16 misc;
		} record;
	};
	s32 cpu;
	enum trace_event_kind kind;
	u8 flags;
	u16 nr_values;
	union trace_event_value values[];
};

static inline s32 trace_event__tid(const struct trace_event *event)
{
	return event->thread ? event->thread->tid : -1;
}

/* Identifies the task in 33 bits. Each CPU has an idle task of its own, under the same id. */
static inline u64 trace_event__get_task_key(const struct trace_event *event)
{
	return trace_event__tid(event) > 0 ? (u64)trace_event__tid(event) :
					     BIT(32) | (u32)event->cpu;
}

/* A value that is the id of a thread or a CPU. */
static inline s32 trace_event__id(const struct trace_event *event, unsigned int index)
{
	return (s32)event->values[index].number;
}

/* Trace events are contiguous in their buffer. */
static inline const struct trace_event *trace_event__next(const struct trace_event *event)
{
	return (const struct trace_event *)(event->values + event->nr_values);
}

/* What one worker needs to decode the samples and records of one input. */
struct trace_decoder;

struct trace_decoder *trace_decoder__new(struct tracer *tracer, const struct session *session);
void trace_decoder__delete(struct trace_decoder *decoder);
/* These append a struct trace_event to @out. */
void trace_decoder__add_sample(struct trace_decoder *decoder, const struct sample *sample,
			       struct buf *out);
void trace_decoder__add_record(struct trace_decoder *decoder, const struct record *record,
			       struct buf *out);

#endif
