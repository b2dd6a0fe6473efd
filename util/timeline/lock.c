// SPDX-License-Identifier: GPL-2.0-only
/*
 * Waits for kernel locks, which pair by thread and lock. A wait for a mutex begins again each
 * time that it changes between spinning and sleeping, and ends once; the first beginning counts.
 * A semaphore or an rt_mutex starts with a spinlock, whose waits lie inside one for the same
 * address.
 */
#include "util/timeline/trace-state.h"

#define LOCK_IS_SPIN  BIT(0)
#define LOCK_IS_MUTEX BIT(5)

enum {
	LOCK_ADDR,
	FLAGS,
	RET = FLAGS,
};

static struct pending_key get_key(const struct trace_event *event, bool is_inner)
{
	return (struct pending_key){ { trace_event__get_task_key(event) | (u64)is_inner << 33,
				       event->values[LOCK_ADDR].number } };
}

static bool is_inner_spinlock(const struct trace_state *trace_state,
			      const struct trace_event *event)
{
	const struct span *outer = pending__peek(&trace_state->locks, get_key(event, false));

	return event->values[FLAGS].number == LOCK_IS_SPIN && outer &&
	       !(outer->lock.flags & (LOCK_IS_SPIN | LOCK_IS_MUTEX)) &&
	       !trace_state__has_gap_since(trace_state, outer->start);
}

static void handle_begin(struct trace_state *trace_state, const struct trace_event *event)
{
	struct pending_key key = get_key(event, is_inner_spinlock(trace_state, event));
	const struct span *earlier = pending__peek(&trace_state->locks, key);
	struct span span = trace_state__start_span(trace_state, SPAN_LOCK, event);

	span.lock.address = event->values[LOCK_ADDR].number;
	span.lock.flags = event->values[FLAGS].number;
	if (earlier && (earlier->lock.flags & LOCK_IS_MUTEX) &&
	    !trace_state__has_gap_since(trace_state, earlier->start))
		return;
	trace_state__replace_pending(trace_state, &trace_state->locks, key, &span);
}

static void handle_end(struct trace_state *trace_state, const struct trace_event *event)
{
	const struct span *started =
		pending__pop(&trace_state->locks, get_key(event, true)) ?:
			pending__pop(&trace_state->locks, get_key(event, false));
	struct span span;

	if (!started) {
		span = trace_state__start_span(trace_state, SPAN_LOCK, event);
		span.lock.address = event->values[LOCK_ADDR].number;
		span.lock.flags = 0;
		trace_state__add_unpaired(trace_state, &span, SPAN_NO_START);
		return;
	}
	span = *started;
	span.lock.error = (s32)event->values[RET].number;
	trace_state__end_span(trace_state, &span, event);
}

static void handle_release(struct trace_state *trace_state, const struct trace_event *event)
{
	struct span span = trace_state__start_span(trace_state, SPAN_LOCK_RELEASE, event);

	span.end = span.start;
	span.lock.address = event->values[LOCK_ADDR].number;
	trace_state__add_span(trace_state, &span);
}

const struct handler lock_handlers[] = {
	{ "contention_begin", handle_begin, 2, 0, { "lock_addr", "flags" } },
	{ "contention_end", handle_end, 1, 0, { "lock_addr", "ret" } },
	{},
};

const struct handler lock_release_handlers[] = {
	{ "contended_release", handle_release, 1, 0, { "lock_addr" } },
	{},
};
