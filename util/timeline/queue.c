// SPDX-License-Identifier: GPL-2.0-only
/*
 * The queue of spans between the analyses and the tracer's user.
 *
 * The kernel reports a loss only when it ends, and meanwhile other CPUs' events close spans that
 * look complete. A thread may seem to sleep through a gap in which it woke, ran and slept again. So
 * spans wait in a queue, and leave it checked against the gaps that have become known: a wait is
 * true up to the gap's start and unknown from there, and a pair that a gap touches is no pair.
 * Running and interrupts lie on one CPU, and are handled when that CPU reports its loss.
 */
#include "util/base/search.h"
#include "util/timeline/trace-state.h"

/* Whether the recording follows a thread may show only after its first spans. */
#define MIN_QUEUED 2048
/* A CPU with no events would otherwise hold all spans back. */
#define MAX_QUEUED 262144

#define END_FLAGS (SPAN_SWITCHED_OUT | SPAN_PREEMPTED | SPAN_WOKEN)

/* A recorder empties a full buffer well within this. */
#define UNKNOWN_CPU_LOSS_NS NSEC_PER_SEC

u64 trace_state__get_unknown_cpu_loss_start(const struct trace_state *trace_state)
{
	return trace_state->now - min(trace_state->now, UNKNOWN_CPU_LOSS_NS);
}

void trace_state__add_gap(struct trace_state *trace_state, u64 start)
{
	struct span_queue *queue = &trace_state->queue;

	start = min(start, trace_state->now);
	for (; queue->gaps.nr && vec__last(&queue->gaps).end >= start; queue->gaps.nr--)
		start = min(start, vec__last(&queue->gaps).start);
	vec__push(&queue->gaps, (struct gap){ start, trace_state->now });
}

/* The first gap that ends after @time, or NULL. */
static const struct gap *find_gap_after(const struct span_queue *queue, u64 time)
{
	size_t nr_before = search__count_up_to(queue->gaps.at, queue->gaps.nr, sizeof(struct gap),
					       offsetof(struct gap, end), time);

	return nr_before < queue->gaps.nr ? &queue->gaps.at[nr_before] : NULL;
}

bool trace_state__has_gap_since(const struct trace_state *trace_state, u64 time)
{
	return find_gap_after(&trace_state->queue, time);
}

u64 trace_state__get_next_gap(const struct trace_state *trace_state, u64 time)
{
	const struct gap *gap = find_gap_after(&trace_state->queue, time);

	return gap ? gap->start : trace_state->now;
}

static inline void count_span(struct span_stats *stats, const struct span *span)
{
	stats->nr_spans++;
	if (span__is_state(span))
		stats->state_ns += span->end - span->start;
	else if (span->flags & (SPAN_NO_START | SPAN_NO_END))
		stats->nr_unpaired++;
	else if (span->kind != SPAN_MIGRATION && span->kind != SPAN_LOCK_RELEASE)
		stats->nr_pairs++;
	if (span->kind == SPAN_UNKNOWN)
		stats->unknown_ns += span->end - span->start;
	if (span->flags & SPAN_WOKEN) {
		stats->nr_waits++;
		stats->nr_waits_without_wakeup += !span->wakeup.is_known;
		stats->nr_stackless_waits += !span->stack || span->stack->nr < 2;
	}
}

static inline void deliver_to_tracer(struct trace_state *trace_state, const struct span *span)
{
	count_span(&trace_state->queue.stats, span);
	trace_state->err = trace_state->err ?: trace_state->tracer->span(trace_state->tracer, span);
}

static bool keeps_owner(const struct filter *filter, const struct span *span)
{
	const struct thread_runtime *runtime = span->runtime;

	if (!runtime)
		return filter__keeps_task(filter, 0, 0, "swapper");
	return filter__keeps_task(filter, runtime->pid, runtime->tid, span->comm) ||
	       (runtime->thread &&
		filter__keeps_task(filter, runtime->pid, runtime->thread->tid, span->comm));
}

/* Hands over each part of a thread's state that lies in one of the ranges of --time. */
static void clip_state(struct trace_state *trace_state, const struct span *state)
{
	struct span part = *state;

	while (filter__clip_time(trace_state->filter, &part.start, &part.end)) {
		part.flags = state->flags;
		if (part.start != state->start || part.end != state->end)
			part.flags |= SPAN_PARTIAL;
		if (part.end != state->end)
			part.flags &= ~END_FLAGS;
		if (filter__keeps_moment(trace_state->filter, part.cpu, part.start))
			deliver_to_tracer(trace_state, &part);
		if (part.end == state->end)
			break;
		part.start = part.end + 1;
		part.end = state->end;
	}
}

static void deliver_marked(struct trace_state *trace_state, const struct span *span)
{
	struct span marked = *span;

	if (!keeps_owner(trace_state->filter, span) ||
	    !filter__keeps_moment(trace_state->filter, span->cpu, span->start))
		marked.flags |= SPAN_FILTERED;
	deliver_to_tracer(trace_state, &marked);
}

static void apply_filters(struct trace_state *trace_state, const struct span *span)
{
	if (!trace_state->is_filtered)
		deliver_to_tracer(trace_state, span);
	else if (trace_state->tracer->keeps_filtered)
		deliver_marked(trace_state, span);
	else if (!trace_state->tracer->shows_later && !keeps_owner(trace_state->filter, span))
		return;
	else if (span__is_state(span))
		clip_state(trace_state, span);
	else if (filter__keeps_moment(trace_state->filter, span->cpu, span->start))
		deliver_to_tracer(trace_state, span);
}

static void make_unpaired(struct span *span, unsigned int flags)
{
	span->flags |= flags;
	span->end = span->start;
}

static void split_state_at_gap(struct trace_state *trace_state, struct span *span, u64 gap_start)
{
	struct span before = *span;

	before.end = gap_start;
	before.flags = SPAN_PARTIAL;
	if (before.kind == SPAN_RUNNING)
		before.stack = NULL;
	if (before.kind == SPAN_BLOCKED)
		before.wakeup = (struct wakeup){};
	if (before.start < before.end)
		apply_filters(trace_state, &before);
	span->kind = SPAN_UNKNOWN;
	span->flags &= SPAN_SWITCHED_OUT | SPAN_PREEMPTED;
	span->start = max(span->start, gap_start);
}

/* A recording of some threads sees others woken and switched in, but never sees them leave. */
static bool is_untraced_thread(const struct trace_state *trace_state,
			       const struct thread_runtime *runtime)
{
	return !runtime->is_followed &&
	       !(trace_state->is_system_wide && trace_state->has_switch_tracepoint);
}

static void deliver(struct trace_state *trace_state, struct span *span)
{
	const struct gap *gap = find_gap_after(&trace_state->queue, span->start);

	if (span->kind <= SPAN_MIGRATION && is_untraced_thread(trace_state, span->runtime))
		return;
	if (gap && gap->start < span->end && span->start < span->end) {
		if (span->kind == SPAN_RUNNABLE || span->kind == SPAN_BLOCKED ||
		    (span->kind == SPAN_RUNNING && span->cpu < 0))
			split_state_at_gap(trace_state, span, gap->start);
		else if (span->kind == SPAN_REQUEST || span->kind == SPAN_LOCK ||
			 span->kind == SPAN_CUSTOM)
			make_unpaired(span, SPAN_NO_END);
		else if (span->kind == SPAN_CALL)
			make_unpaired(span, SPAN_NO_END | SPAN_LOST);
	}
	apply_filters(trace_state, span);
}

/* A gap that is yet to be reported starts at some CPU's last event. */
static u64 get_earliest_unreported_gap(const struct trace_state *trace_state)
{
	u64 time = trace_state->cpus.nr ? trace_state->now :
					  trace_state__get_unknown_cpu_loss_start(trace_state);

	vec__for_each(cpu, &trace_state->cpus)
		if (*cpu)
			time = min(time, (*cpu)->last_event);
	return time;
}

static void deliver_final_spans(struct trace_state *trace_state)
{
	struct span_queue *queue = &trace_state->queue;
	u64 flush_limit = get_earliest_unreported_gap(trace_state);
	struct span *next = queue->spans.at;
	size_t nr = queue->spans.nr;

	for (; nr > (next->end <= flush_limit ? MIN_QUEUED : MAX_QUEUED); nr--)
		deliver(trace_state, next++);
	memmove(queue->spans.at, next, nr * sizeof(*next));
	queue->spans.nr = queue->nr_queued = nr;
}

struct span *trace_state__add_span(struct trace_state *trace_state, const struct span *span)
{
	struct span_queue *queue = &trace_state->queue;

	if (queue->spans.nr > queue->nr_queued + queue->nr_queued / 2 + 2 * MIN_QUEUED)
		deliver_final_spans(trace_state);
	vec__push(&queue->spans, *span);
	vec__last(&queue->spans).comm = span->runtime ? span->runtime->comm : NULL;
	return &vec__last(&queue->spans);
}

void trace_state__add_unpaired(struct trace_state *trace_state, const struct span *span,
			       unsigned int flag)
{
	bool is_lost_call = span->kind == SPAN_CALL && flag == SPAN_NO_END &&
			    trace_state__has_gap_since(trace_state, span->start);

	make_unpaired(trace_state__add_span(trace_state, span),
		      flag | (is_lost_call ? SPAN_LOST : 0));
}

void trace_state__replace_pending(struct trace_state *trace_state, struct pending *pending,
				  struct pending_key key, const struct span *span)
{
	const struct span *earlier = pending__pop(pending, key);

	if (earlier)
		trace_state__add_unpaired(trace_state, earlier, SPAN_NO_END);
	pending__add(pending, key, span);
}

void trace_state__end_span(struct trace_state *trace_state, const struct span *started,
			   const struct trace_event *event)
{
	if (event->flags & TRACE_EVENT_SKIPS)
		trace_state__add_unpaired(trace_state, started, SPAN_NO_END);
	else
		trace_state__add_span(trace_state, started)->end = trace_state->now;
}

void trace_state__flush_spans(struct trace_state *trace_state)
{
	vec__for_each(span, &trace_state->queue.spans)
		deliver(trace_state, span);
}
