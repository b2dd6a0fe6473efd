/* SPDX-License-Identifier: GPL-2.0-only */
/* What the views of perfx sched share. */
#ifndef PERFX_PLUGINS_TRACE_SCHED_VIEWS_H
#define PERFX_PLUGINS_TRACE_SCHED_VIEWS_H

#include "view.h"

enum {
	THREADS,
	WAKERS,
	WAITS,
	DELAYS,
	LATENCY,
	TIMEHIST,
};

/* The values of --sort. */
enum {
	NO_ORDER = -1,
	BY_MEAN,
	BY_MAX,
	BY_COUNT,
	BY_RUN_TIME,
};

struct sched {
	struct view view;
	bool by_tid; /* --pids */
	int order;
	struct thread_row **by_thread; /* a shortcut to the rows of the threads view */
	size_t nr_threads;
};

int sched__show_latency(struct sched *sched, struct perfx_session *session);
int sched__show_timehist(struct sched *sched, struct perfx_session *session);

#endif
