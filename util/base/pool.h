/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The worker threads. A pool of N workers starts N - 1 threads: worker 0 is the thread that made
 * it, which runs queued tasks whenever it waits. So -j1 takes the same code path as -j8.
 *
 * Any thread may submit a task. Only worker 0 may wait, and never from inside a task.
 */
#ifndef PERFX_BASE_POOL_H
#define PERFX_BASE_POOL_H

#include "util/base/types.h"

#define POOL_MAX_WORKERS 256

struct pool;

/* Tasks that are waited for, or cancelled, together. Zeroed is empty. */
struct task_group {
	size_t nr_pending; /* private, under the pool's lock */
};

/* Embed it in the task's data. No two tasks run with the same @worker at once. */
struct task {
	void (*run)(struct task *task, unsigned int worker);
	struct task_group *group; /* optional */
	/* private, under the pool's lock */
	struct task *next;
	bool pending;
};

/* With @nr_workers 0, there is one for each CPU that we may use, up to 64. */
struct pool *pool__new(unsigned int nr_workers);
/* Waits for running tasks, and drops queued ones. */
void pool__delete(struct pool *pool);
unsigned int pool__nr_workers(const struct pool *pool);

/* Tasks start in the order of submission. */
void pool__submit(struct pool *pool, struct task *task);
/*
 * Queues @task ahead of submitted tasks, for every worker except worker 0. With one worker it never
 * runs, so use it only to prefetch.
 */
void pool__offer(struct pool *pool, struct task *task);
bool pool__is_done(struct pool *pool, const struct task *task);
/* Returns at once for a task that was never submitted. */
void pool__wait(struct pool *pool, const struct task *task);
/* Waits for every task of @group that has been submitted. */
void pool__wait_group(struct pool *pool, const struct task_group *group);
/* Drops the submitted tasks of @group that have not started, and waits for the others. */
void pool__cancel_group(struct pool *pool, struct task_group *group);

/* Calls @run for each index below @nr, on every worker, and waits. */
void pool__for_each(struct pool *pool, size_t nr,
		    void (*run)(void *context, size_t index, unsigned int worker), void *context);

#endif
