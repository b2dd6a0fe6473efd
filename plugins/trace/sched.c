// SPDX-License-Identifier: GPL-2.0-only
/* perfx sched: how long each thread ran, waited for a CPU and slept, and who woke it. */
#include <stdlib.h>

#include "analyses.h"
#include "sched-views.h"

struct thread_row {
	struct durations delays; /* whole stays on a run queue */
	uint64_t state_ns[PERFX_SPAN_UNKNOWN + 1];
	uint64_t switches, preemptions, wakeups, migrations;
	uint32_t thread, input;
};

static struct thread_row *get_thread_row(struct sched *sched, uint32_t thread)
{
	struct thread_row **row;

	if (thread >= sched->nr_threads)
		sched->by_thread =
			perfx__grow(sched->by_thread, &sched->nr_threads, thread + 1, sizeof(*row));
	row = &sched->by_thread[thread];
	if (!*row) {
		*row = perfx_hash__intern(sched->view.rows, &thread, sizeof(thread), NULL);
		(*row)->thread = thread;
	}
	return *row;
}

static int count_state(void *sched, const struct perfx_span *span)
{
	struct thread_row *row = get_thread_row(sched, span->thread);

	row->input = span->input;
	if (span->kind == PERFX_SPAN_MIGRATION) {
		row->migrations++;
		return 0;
	}
	row->state_ns[span->kind] += span__duration(span);
	row->switches += !!(span->flags & PERFX_SPAN_SWITCHED_OUT);
	row->preemptions += !!(span->flags & PERFX_SPAN_PREEMPTED);
	row->wakeups += !!(span->flags & PERFX_SPAN_WOKEN);
	if (span->kind == PERFX_SPAN_RUNNABLE && !(span->flags & PERFX_SPAN_PARTIAL))
		durations__add(&row->delays, span__duration(span));
	return 0;
}

static int compare_by_run_time(const void *first, const void *second)
{
	const struct thread_row *a = first, *b = second;

	return descending(a->state_ns[PERFX_SPAN_RUNNING], b->state_ns[PERFX_SPAN_RUNNING]);
}

static bool records_migrations(const struct perfx_input *input)
{
	for (size_t i = 0; i < input->nr_events; i++)
		if (perfx_event__is_tracepoint(input->events[i], "sched_migrate_task"))
			return true;
	return false;
}

static void print_thread(struct view *view, void *data)
{
	struct thread_row *row = data;

	view__id(view, perfx_session__thread(view->session, row->thread).pid);
	view__thread(view, row->thread);
	for (int kind = PERFX_SPAN_RUNNING; kind <= PERFX_SPAN_UNKNOWN; kind++)
		view__duration(view, row->state_ns[kind], true);
	perfx_table__u64(view->table, row->switches);
	perfx_table__u64(view->table, row->preemptions);
	perfx_table__u64(view->table, row->wakeups);
	if (records_migrations(perfx_session__input(view->session, row->input)))
		perfx_table__u64(view->table, row->migrations);
	else
		perfx_table__text(view->table, NULL);
	perfx_table__percentiles(view->table, row->delays.all);
}

/* The key of a row of the time that was spent blocked. */
struct waker_pair {
	uint32_t thread, waker, by_interrupt;
};

static int count_wakeup(void *context, const struct perfx_span *span)
{
	struct view *view = &((struct sched *)context)->view;
	struct waker_pair pair = { span->thread, span->wait.waker, span->wait.by_interrupt };

	if (span->flags & PERFX_SPAN_WOKEN)
		durations__add(perfx_hash__intern(view->rows, &pair, sizeof(pair), NULL),
			       span__duration(span));
	return 0;
}

static int compare_by_count(const void *first, const void *second)
{
	const struct durations *a = first, *b = second;

	return descending(a->count, b->count) ?: row__compare_by_total(a, b);
}

static void print_waker(struct view *view, uint32_t waker, bool by_interrupt)
{
	if (by_interrupt) {
		perfx_table__text(view->table, NULL);
		perfx_table__text(view->table, "interrupt");
	} else {
		view__thread(view, waker);
	}
}

static void print_pair(struct view *view, void *row)
{
	const struct waker_pair *pair = perfx_hash__key(view->rows, row);
	const struct durations *blocked = row;

	print_waker(view, pair->waker, pair->by_interrupt);
	view__thread(view, pair->thread);
	perfx_table__u64(view->table, blocked->count);
	view__duration(view, blocked->total, true);
	view__duration(view, blocked->max, true);
}

static int keep_wait(void *context, const struct perfx_span *span)
{
	struct view *view = &((struct sched *)context)->view;

	if (span->kind == (view->which == WAITS ? PERFX_SPAN_BLOCKED : PERFX_SPAN_RUNNABLE))
		view__keep_span(view, span);
	return 0;
}

static void print_wait(struct view *view, const struct perfx_span *span)
{
	char state[] = { span->kind == PERFX_SPAN_RUNNABLE ? 'R' : span->wait.state, '\0' };

	view__duration(view, span__duration(span), true);
	perfx_table__timestamp(view->table, span->start_ns);
	view__id(view, span->cpu);
	view__thread(view, span->thread);
	perfx_table__text(view->table, *state ? state : NULL);
	print_waker(view, span->wait.waker, span->wait.by_interrupt);
	view__stack(view, span->stack);
	view__stack(view, span->wait.waker_stack);
}

static int print(struct view *view)
{
	switch (view->which) {
	case THREADS:
		return view__print_rows(view,
					"pid tid <comm run:ns runnable:ns blocked:ns unknown:ns "
					"switches preemptions wakeups migrations "
					"delay_p50:ns delay_p90:ns delay_p99:ns delay_max:ns",
					compare_by_run_time, print_thread);
	case WAKERS:
		return view__print_rows(view,
					"waker_tid <waker tid <comm wakeups blocked:ns longest:ns",
					compare_by_count, print_pair);
	default:
		return view__print_spans(
			view,
			"wait:ns start:ns cpu tid <comm <state waker_tid <waker <stack <waker_stack",
			print_wait);
	}
}

static int show_states(struct perfx_session *session, struct sched *sched)
{
	struct view *view = &sched->view;
	struct perfx_tracer tracer = {
		.size = sizeof(tracer),
		.subjects = PERFX_TRACE_THREADS,
		.flags = view->which >= WAITS ? PERFX_TRACE_STACKS : 0,
		.span = view->which == THREADS ? count_state :
			view->which == WAKERS  ? count_wakeup :
						 keep_wait,
	};
	int err;

	view__init(view, session,
		   view->which == THREADS ? sizeof(struct thread_row) : sizeof(struct durations));
	err = perfx_session__trace(session, &tracer, sched) ?: print(view);
	view__exit(view);
	free(sched->by_thread);
	return err;
}

static int run(struct perfx_session *session, void *state)
{
	struct sched *sched = state;

	if (sched->view.which != LATENCY && (sched->by_tid || sched->order != NO_ORDER))
		return perfx_session__usage(session,
					    "--pids and --sort apply only to --view latency");
	if (sched->view.which == LATENCY)
		return sched__show_latency(sched, session);
	if (sched->view.which == TIMEHIST)
		return sched__show_timehist(sched, session);
	return show_states(session, sched);
}

static const struct perfx_option options[] = {
	VIEW_OPTIONS(struct sched, "threads|wakers|waits|delays|latency|timehist"),
	PERFX_OPTION(BOOL, 'p', "pids", struct sched, by_tid, NULL,
		     "in the latency view, a row for each thread"),
	PERFX_OPTION(CHOICE, 's', "sort", struct sched, order, "avg|max|switch|runtime",
		     "the order of the latency view (default: avg)"),
	{},
};

const struct perfx_plugin sched_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_COMMAND,
	.flags = PERFX_TABLES | PERFX_NO_SAMPLES,
	.name = "sched",
	.summary = "show how long threads ran and waited, and who woke them",
	.options = options,
	.state_size = sizeof(struct sched),
	.defaults = &(const struct sched){ .order = NO_ORDER },
	.run = run,
};
