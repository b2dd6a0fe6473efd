/* SPDX-License-Identifier: GPL-2.0-only */
/* A span is the time between two events. It belongs to one lifetime of a thread. */
#ifndef PERFX_TIMELINE_SPAN_H
#define PERFX_TIMELINE_SPAN_H

#include "util/session/machine.h"

enum span_kind {
	/* A thread is in one of these four from its first event to its last. */
	SPAN_RUNNING,
	SPAN_RUNNABLE,
	SPAN_BLOCKED,
	SPAN_UNKNOWN,	/* the events that would tell were lost, or not recorded */
	SPAN_MIGRATION, /* an instant */
	SPAN_REQUEST,	/* to a block device, from issue to completion */
	SPAN_IRQ,
	SPAN_SOFTIRQ,
	SPAN_LOCK,	   /* a wait for a kernel lock */
	SPAN_CUSTOM,	   /* see struct span_type */
	SPAN_LOCK_RELEASE, /* an instant: a holder released a lock that had waiters */
	SPAN_CALL,	   /* see struct call_type */
};

enum span_flags {
	SPAN_PARTIAL = 1 << 0,	    /* the state lasted longer than this */
	SPAN_SWITCHED_OUT = 1 << 1, /* at its end */
	SPAN_PREEMPTED = 1 << 2,    /* likewise, while still runnable */
	SPAN_WOKEN = 1 << 3,	    /* a blocked span that ended */
	SPAN_NO_START = 1 << 4,	    /* an instant: the other event of its pair is missing */
	SPAN_NO_END = 1 << 5,	    /* likewise */
	SPAN_UNHANDLED = 1 << 6,    /* the interrupt was not for this handler's device */
	SPAN_FILTERED = 1 << 7,	    /* the filters reject it: see struct tracer */
	SPAN_LOST = 1 << 8,	    /* a call that has SPAN_NO_END because events were lost */
};

struct wakeup {
	u64 time;
	const struct thread_runtime *waker; /* NULL if unknown, and for an interrupt */
	const struct stack *stack;	    /* the waker's */
	bool is_known;
	bool by_interrupt;
};

struct request {
	const char *rwbs; /* the kernel's letters for the operation and its flags */
	u64 sector;
	u64 queued_ns; /* from insertion to issue */
	u32 device;
	u32 nr_sectors;
	u32 nr_done;	       /* of those, in completions of a part */
	u32 passthrough_bytes; /* the data of a command that has no sectors */
	s32 error;
	bool was_queued;
	bool is_requeued; /* a part is done, and the rest awaits another issue */
};

struct span {
	enum span_kind kind;
	unsigned int flags;
	u64 start, end;
	const struct thread_runtime *runtime; /* NULL if there is none, as on an idle CPU */
	const struct thread *thread;	      /* the same, as of the start; may be NULL */
	const char *comm;		      /* its name at the end */
	/* Where the thread left the CPU, or the first event fired. NULL unless asked for. */
	const struct stack *stack;
	s32 cpu;
	char state; /* SPAN_BLOCKED: 'S', 'D' and so on, or 0 */
	union {
		struct wakeup wakeup; /* that ended a blocked span, and began a runnable one */
		struct request request;
		struct {
			const char *name;
			s32 number;
		} irq;
		struct {
			u64 address;
			u32 flags; /* the kernel's LCB_F_* */
			s32 error; /* not 0 if the wait ended without the lock */
		} lock;
		struct {
			const char *label;
			u64 key;
			u32 type; /* an index into the tracer's span_types */
		} custom;
		struct {
			u64 state_ns[SPAN_UNKNOWN]; /* if it @is_in_one_thread */
			u64 tag;	    /* the stack pointer, or a system call's number */
			const char *fields; /* of both events, or NULL: see struct tracer */
			u32 type;	    /* an index into the tracer's call_types */
			bool is_in_one_thread;
			bool may_be_nested; /* its thread had an open call of this type */
		} call;
	};
};

static inline bool span__is_state(const struct span *span)
{
	return span->kind <= SPAN_UNKNOWN;
}

enum thread_runtime_phase {
	THREAD_RUNTIME_NEW, /* it has no state yet */
	THREAD_RUNTIME_LIVE,
	THREAD_RUNTIME_DEAD,
};

/* One lifetime of a thread id. Its id and name are the latest so far. */
struct thread_runtime {
	u32 id;	 /* dense, across inputs */
	s32 pid; /* -1 if unknown */
	s32 tid;
	const char *comm;
	const struct thread *thread; /* NULL until it has an event of its own */

	/* private to util/timeline */
	enum thread_runtime_phase phase;
	struct span now;	      /* its state, with no end yet */
	struct wakeup waking;	      /* announced, but not yet done */
	const struct stack *leave_at; /* of a context-switches sample, for the record to come */
	u64 fork_time, last_seen;
	u64 state_ns[SPAN_UNKNOWN]; /* the time in each state before @now */
	s32 moved_to;		    /* the CPU of a migration since it last ran, or -1 */
	bool is_in_payloads;	    /* so @tid and @comm are the kernel's own */
	bool is_followed;	    /* the recording sees each time that it leaves a CPU */
	bool has_exited;
	bool is_preexisting; /* the recorder found it running before the recording began */
};

static inline bool thread_runtime__is(const struct thread_runtime *runtime, enum span_kind kind)
{
	return runtime->phase == THREAD_RUNTIME_LIVE && runtime->now.kind == kind;
}

#endif
