// SPDX-License-Identifier: GPL-2.0-only
/*
 * perfx sched timehist: a row each time that a thread leaves a CPU.
 *
 * A row joins the spans before the switch, which give its times, with the one after it, which says
 * why the thread left and where. That span arrives only once it ends, so the rows are kept until
 * the end of the input.
 */
#include <stdlib.h>

#include "sched-views.h"

#define UNKNOWN_NS UINT64_MAX

struct switch_row {
	uint64_t time_ns, wait_ns, delay_ns, run_ns;
	const struct perfx_stack *stack;
	const char *comm;
	uint32_t thread;
	int32_t cpu;
	char state;
};

/* What a thread has done since its last row. */
struct history {
	uint64_t wait_ns, delay_ns, run_ns;
	size_t open_row; /* 1 + the index of the row that the next span completes, or 0 */
	uint64_t end_ns; /* of its last span; 0 before the first */
};

struct timehist {
	PERFX_ARRAY(struct switch_row) rows;
	struct history *threads;
	size_t nr_threads, max_rows;
};

static void add_time(uint64_t *sum, const struct perfx_span *span)
{
	if (span->kind == PERFX_SPAN_UNKNOWN || (span->flags & PERFX_SPAN_PARTIAL))
		*sum = UNKNOWN_NS;
	else if (*sum != UNKNOWN_NS)
		*sum += span__duration(span);
}

static void add_row(struct timehist *timehist, struct history *history,
		    const struct perfx_span *span)
{
	if (timehist->rows.nr < timehist->max_rows) {
		*perfx_array__add(&timehist->rows) = (struct switch_row){
			span->end_ns,	    history->wait_ns,
			history->delay_ns,  history->run_ns,
			.comm = span->comm, .thread = span->thread,
			.cpu = span->cpu,   .state = span->flags & PERFX_SPAN_PREEMPTED ? 'R' : 0,
		};
		history->open_row = timehist->rows.nr;
	}
	history->wait_ns = history->run_ns = 0;
	history->delay_ns = UNKNOWN_NS;
}

/* Filters, and the start of the recording, leave holes between a thread's spans. */
static struct history *get_history(struct timehist *timehist, const struct perfx_span *span)
{
	struct history *history;

	if (span->thread >= timehist->nr_threads)
		timehist->threads = perfx__grow(timehist->threads, &timehist->nr_threads,
						span->thread + 1, sizeof(*history));
	history = &timehist->threads[span->thread];
	if (!history->end_ns || history->end_ns != span->start_ns)
		*history = (struct history){ UNKNOWN_NS, UNKNOWN_NS };
	history->end_ns = span->end_ns;
	return history;
}

static int add_span(void *context, const struct perfx_span *span)
{
	struct timehist *timehist = context;
	struct history *history;

	if (span->kind > PERFX_SPAN_UNKNOWN)
		return 0;
	history = get_history(timehist, span);
	if (history->open_row && span->kind == PERFX_SPAN_BLOCKED)
		timehist->rows.at[history->open_row - 1].state = span->wait.state;
	if (history->open_row && span->kind != PERFX_SPAN_RUNNING)
		timehist->rows.at[history->open_row - 1].stack = span->stack;
	history->open_row = 0;
	if (span->kind == PERFX_SPAN_RUNNABLE) {
		history->delay_ns = 0;
		add_time(&history->delay_ns, span);
	}
	if (span->kind != PERFX_SPAN_RUNNING)
		add_time(&history->wait_ns, span);
	if (span->kind == PERFX_SPAN_RUNNING || (span->flags & PERFX_SPAN_SWITCHED_OUT))
		add_time(&history->run_ns, span);
	if (span->flags & PERFX_SPAN_SWITCHED_OUT)
		add_row(timehist, history, span);
	return 0;
}

static void print_row(struct view *view, const struct switch_row *row)
{
	struct perfx_thread thread = perfx_session__thread(view->session, row->thread);

	perfx_table__timestamp(view->table, row->time_ns);
	view__id(view, row->cpu);
	view__id(view, thread.pid);
	view__id(view, thread.tid);
	perfx_table__text(view->table, row->comm);
	view__duration(view, row->wait_ns, row->wait_ns != UNKNOWN_NS);
	view__duration(view, row->delay_ns, row->delay_ns != UNKNOWN_NS);
	view__duration(view, row->run_ns, row->run_ns != UNKNOWN_NS);
	perfx_table__text(view->table, row->state ? (char[]){ row->state, '\0' } : NULL);
	view__stack(view, row->stack);
}

int sched__show_timehist(struct sched *sched, struct perfx_session *session)
{
	const struct perfx_tracer tracer = { .size = sizeof(tracer),
					     .subjects = PERFX_TRACE_THREADS,
					     .flags = PERFX_TRACE_STACKS,
					     .span = add_span };
	struct timehist timehist = { .max_rows = sched->view.top ?: SIZE_MAX };
	struct view *view = &sched->view;
	int err;

	view__init(view, session, sizeof(struct durations));
	err = perfx_session__trace(session, &tracer, &timehist);
	if (!err) {
		view->table = perfx_table__begin(
			session, "time:ns cpu pid tid <comm wait:ns delay:ns run:ns <state <stack");
		for (size_t i = 0; i < timehist.rows.nr; i++)
			print_row(view, &timehist.rows.at[i]);
		err = perfx_table__end(view->table);
	}
	view__exit(view);
	free(timehist.rows.at);
	free(timehist.threads);
	return err;
}
