// SPDX-License-Identifier: GPL-2.0-only
/*
 * One mutex guards two FIFO queues: submitted tasks, and prefetch tasks, which the threads run
 * first. A task is a batch of work, so the mutex is not contended enough to need a queue for each
 * worker.
 */
#include "util/base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "util/base/mem.h"

/* Each worker has its own tables of stacks and entries, so memory grows with their number. */
#define MAX_DEFAULT_WORKERS 64

struct pool_thread {
	struct pool *pool;
	pthread_t id;
};

struct queue {
	struct task *first, *last;
};

struct pool {
	pthread_mutex_t lock; /* guards the queues, @closing and each task's private part */
	pthread_cond_t submitted, finished;
	struct queue tasks, prefetch_tasks;
	bool closing;
	unsigned int nr_workers;
	struct pool_thread threads[]; /* by worker; [0] is unused */
};

static void finish_task(struct task *task)
{
	task->pending = false;
	if (task->group)
		task->group->nr_pending--;
}

/* Called, and returns, with the lock held. */
static void run_first_task(struct pool *pool, struct queue *queue, unsigned int worker)
{
	struct task *task = queue->first;

	queue->first = task->next;
	pthread_mutex_unlock(&pool->lock);
	task->run(task, worker);
	pthread_mutex_lock(&pool->lock);
	finish_task(task);
	pthread_cond_signal(&pool->finished);
}

static void *serve(void *argument)
{
	struct pool_thread *thread = argument;
	struct pool *pool = thread->pool;

	pthread_mutex_lock(&pool->lock);
	while (!pool->closing) {
		struct queue *queue =
			pool->prefetch_tasks.first ? &pool->prefetch_tasks : &pool->tasks;

		if (queue->first)
			run_first_task(pool, queue, thread - pool->threads);
		else
			pthread_cond_wait(&pool->submitted, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static unsigned int default_nr_workers(void)
{
	cpu_set_t cpus;

	/* The call fails only where there are too many CPUs for the set. */
	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return MAX_DEFAULT_WORKERS;
	return min(CPU_COUNT(&cpus), MAX_DEFAULT_WORKERS);
}

/* Workers inherit this mask, so that only the main thread handles requests to terminate. */
static void block_termination_signals(sigset_t *previous)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &signals, previous);
}

struct pool *pool__new(unsigned int nr_workers)
{
	struct pool *pool;
	sigset_t mask;

	nr_workers = min(nr_workers, POOL_MAX_WORKERS) ?: default_nr_workers();
	pool = mem__zalloc(1, sizeof(*pool) + nr_workers * sizeof(pool->threads[0]));
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->submitted, NULL);
	pthread_cond_init(&pool->finished, NULL);
	block_termination_signals(&mask);
	/* Results do not depend on the number of workers, so make do with those that start. */
	for (pool->nr_workers = 1; pool->nr_workers < nr_workers; pool->nr_workers++) {
		struct pool_thread *thread = &pool->threads[pool->nr_workers];

		thread->pool = pool;
		if (pthread_create(&thread->id, NULL, serve, thread))
			break;
	}
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return pool;
}

void pool__delete(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->submitted);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned int i = 1; i < pool->nr_workers; i++)
		pthread_join(pool->threads[i].id, NULL);
	free(pool);
}

unsigned int pool__nr_workers(const struct pool *pool)
{
	return pool->nr_workers;
}
EXPORT_AS(perfx_pool__nr_workers, pool__nr_workers);

static void enqueue(struct pool *pool, struct queue *queue, struct task *task)
{
	pthread_mutex_lock(&pool->lock);
	task->pending = true;
	task->next = NULL;
	if (task->group)
		task->group->nr_pending++;
	if (queue->first)
		queue->last->next = task;
	else
		queue->first = task;
	queue->last = task;
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_signal(&pool->submitted);
}

void pool__submit(struct pool *pool, struct task *task)
{
	enqueue(pool, &pool->tasks, task);
}

void pool__offer(struct pool *pool, struct task *task)
{
	enqueue(pool, &pool->prefetch_tasks, task);
}

bool pool__is_done(struct pool *pool, const struct task *task)
{
	bool done;

	pthread_mutex_lock(&pool->lock);
	done = !task->pending;
	pthread_mutex_unlock(&pool->lock);
	return done;
}

/* Called, and returns, with the lock held. */
static void work_or_sleep(struct pool *pool)
{
	if (pool->tasks.first)
		run_first_task(pool, &pool->tasks, 0);
	else
		pthread_cond_wait(&pool->finished, &pool->lock);
}

void pool__wait(struct pool *pool, const struct task *task)
{
	pthread_mutex_lock(&pool->lock);
	while (task->pending)
		work_or_sleep(pool);
	pthread_mutex_unlock(&pool->lock);
}

void pool__wait_group(struct pool *pool, const struct task_group *group)
{
	pthread_mutex_lock(&pool->lock);
	while (group->nr_pending)
		work_or_sleep(pool);
	pthread_mutex_unlock(&pool->lock);
}

void pool__cancel_group(struct pool *pool, struct task_group *group)
{
	pthread_mutex_lock(&pool->lock);
	for (struct task **link = &pool->tasks.first, *task; (task = *link);) {
		if (task->group == group) {
			*link = task->next;
			finish_task(task);
		} else {
			pool->tasks.last = task;
			link = &task->next;
		}
	}
	pthread_mutex_unlock(&pool->lock);
	pool__wait_group(pool, group);
}

struct loop {
	void (*run)(void *context, size_t index, unsigned int worker);
	void *context;
	size_t nr, stride;
	atomic_size_t next;
};

struct loop_task {
	struct task task;
	struct loop *loop;
};

static void run_loop(struct task *task, unsigned int worker)
{
	struct loop *loop = container_of(task, struct loop_task, task)->loop;
	size_t first;

	while ((first = atomic_fetch_add(&loop->next, loop->stride)) < loop->nr)
		for (size_t i = first; i < min(first + loop->stride, loop->nr); i++)
			loop->run(loop->context, i, worker);
}

void pool__for_each(struct pool *pool, size_t nr,
		    void (*run)(void *context, size_t index, unsigned int worker), void *context)
{
	struct loop loop = { run, context, nr, 1 + nr / (256UL * pool->nr_workers), 0 };
	struct loop_task *tasks = mem__zalloc(pool->nr_workers, sizeof(*tasks));
	size_t nr_tasks = min(nr, pool->nr_workers);
	struct task_group group = {};

	for (unsigned int i = 0; i < nr_tasks; i++) {
		tasks[i] = (struct loop_task){ { run_loop, &group }, &loop };
		pool__submit(pool, &tasks[i].task);
	}
	pool__wait_group(pool, &group);
	free(tasks);
}
EXPORT_AS(perfx_pool__for_each, pool__for_each);
