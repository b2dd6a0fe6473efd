// SPDX-License-Identifier: GPL-2.0-only
/*
 * perfx sched latency: how long threads waited for a CPU, with the threads of one name in one row.
 */
#include <stdlib.h>
#include <string.h>

#include "sched-views.h"

struct task_row {
	struct durations delays; /* without percentiles */
	uint64_t run_ns, max_start_ns;
	uint32_t thread, nr_threads; /* the first, and how many have this row */
};

struct delay_sums {
	struct task_row *by_thread;
	size_t nr_threads;
};

static void merge_rows(struct task_row *sum, const struct task_row *row)
{
	sum->run_ns += row->run_ns;
	sum->delays.count += row->delays.count;
	sum->delays.total += row->delays.total;
	if (row->delays.max > sum->delays.max || sum->delays.count == row->delays.count) {
		sum->delays.max = row->delays.max;
		sum->max_start_ns = row->max_start_ns;
	}
}

static int add_span(void *context, const struct perfx_span *span)
{
	struct delay_sums *sums = context;
	uint64_t ns = span__duration(span);
	struct task_row *row;

	if (span->thread >= sums->nr_threads)
		sums->by_thread = perfx__grow(sums->by_thread, &sums->nr_threads, span->thread + 1,
					      sizeof(*row));
	row = &sums->by_thread[span->thread];
	row->nr_threads = 1;
	if (span->kind == PERFX_SPAN_RUNNING)
		row->run_ns += ns;
	else if (span->kind == PERFX_SPAN_RUNNABLE && !(span->flags & PERFX_SPAN_PARTIAL))
		merge_rows(row,
			   &(struct task_row){ { 1, ns, ns }, .max_start_ns = span->start_ns });
	return 0;
}

/* A thread's final name is known only once the input has been read. */
static void group_threads(struct sched *sched, const struct delay_sums *sums)
{
	struct view *view = &sched->view;

	for (uint32_t thread = 0; thread < sums->nr_threads; thread++) {
		const char *comm;
		struct task_row *row;

		if (!sums->by_thread[thread].nr_threads)
			continue;
		comm = perfx_session__thread(view->session, thread).comm;
		row = sched->by_tid || !comm ?
			      perfx_hash__intern(view->rows, (uint32_t[]){ 0, thread },
						 2 * sizeof(thread), NULL) :
			      perfx_hash__intern(view->rows, comm, strlen(comm), NULL);
		if (!row->nr_threads++)
			row->thread = thread;
		merge_rows(row, &sums->by_thread[thread]);
	}
}

static uint64_t get_mean(const struct task_row *row)
{
	return row->delays.total / (row->delays.count ?: 1);
}

static int compare_by_run_time(const void *first, const void *second)
{
	const struct task_row *a = first, *b = second;

	return descending(a->run_ns, b->run_ns);
}

static int compare_by_count(const void *first, const void *second)
{
	const struct task_row *a = first, *b = second;

	return descending(a->delays.count, b->delays.count) ?: compare_by_run_time(a, b);
}

static int compare_by_max(const void *first, const void *second)
{
	const struct task_row *a = first, *b = second;

	return descending(a->delays.max, b->delays.max) ?: compare_by_count(a, b);
}

static int compare_by_mean(const void *a, const void *b)
{
	return descending(get_mean(a), get_mean(b)) ?: compare_by_max(a, b);
}

static void print_task(struct view *view, void *data)
{
	const struct task_row *row = data;
	struct perfx_thread thread = perfx_session__thread(view->session, row->thread);

	perfx_table__text(view->table, thread.comm);
	view__id(view, row->nr_threads == 1 ? thread.tid : -1);
	perfx_table__u64(view->table, row->nr_threads);
	view__duration(view, row->run_ns, true);
	perfx_table__u64(view->table, row->delays.count);
	view__duration(view, get_mean(row), row->delays.count);
	view__duration(view, row->delays.max, row->delays.count);
	if (!row->delays.count) {
		perfx_table__text(view->table, NULL);
		perfx_table__text(view->table, NULL);
		return;
	}
	perfx_table__timestamp(view->table, row->max_start_ns);
	perfx_table__timestamp(view->table, row->max_start_ns + row->delays.max);
}

int sched__show_latency(struct sched *sched, struct perfx_session *session)
{
	static int (*const orders[])(const void *, const void *) = {
		[BY_MEAN] = compare_by_mean,
		[BY_MAX] = compare_by_max,
		[BY_COUNT] = compare_by_count,
		[BY_RUN_TIME] = compare_by_run_time,
	};
	const struct perfx_tracer tracer = { .size = sizeof(tracer),
					     .subjects = PERFX_TRACE_THREADS,
					     .span = add_span };
	struct delay_sums sums = {};
	int err;

	view__init(&sched->view, session, sizeof(struct task_row));
	err = perfx_session__trace(session, &tracer, &sums);
	if (!err) {
		group_threads(sched, &sums);
		err = view__print_rows(&sched->view,
				       "<comm tid threads run:ns delays delay_mean:ns delay_max:ns "
				       "max_start:ns max_end:ns",
				       orders[sched->order == NO_ORDER ? BY_MEAN : sched->order],
				       print_task);
	}
	view__exit(&sched->view);
	free(sums.by_thread);
	return err;
}
