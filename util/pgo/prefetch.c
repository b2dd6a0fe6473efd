// SPDX-License-Identifier: GPL-2.0-only
#include "util/pgo/prefetch.h"

struct prefetched_program {
	struct program program;
	VEC(const struct label *) queue;
	bool has_task; /* which owns @program */
};

struct locate_task {
	struct task task;
	struct prefetcher *prefetcher;
	struct prefetched_program *prefetched;
};

static struct prefetched_program *get_prefetched(struct prefetcher *prefetcher,
						 const struct code *code)
{
	bool is_new;
	struct prefetched_program *prefetched =
		hash__intern(&prefetcher->programs, &code, sizeof(code), &is_new);

	if (is_new)
		program__init(&prefetched->program, code);
	return prefetched;
}

/* Returns NULL, and releases the program, if there is nothing more to do. */
static const struct label *dequeue_label(struct locate_task *task)
{
	struct prefetched_program *prefetched = task->prefetched;
	const struct label *label = NULL;

	pthread_mutex_lock(&task->prefetcher->lock);
	if (prefetched->queue.nr && !task->prefetcher->is_stopping)
		label = prefetched->queue.at[--prefetched->queue.nr];
	prefetched->has_task = label;
	pthread_mutex_unlock(&task->prefetcher->lock);
	return label;
}

static void locate_labels(struct task *pool_task, unsigned int worker)
{
	struct locate_task *task = container_of(pool_task, struct locate_task, task);
	struct program *program = &task->prefetched->program;

	for (const struct label *label; (label = dequeue_label(task));)
		code__for_each(insn, program->code, label->address,
			       label->address +
				       (label->function_size ?: label->end - label->address) - 1)
			program__locate(program, insn);
}

static void add_label(struct code_observer *observer, const struct code *code,
		      const struct label *label, bool has_call_chain)
{
	struct prefetcher *prefetcher = container_of(observer, struct prefetcher, observer);
	struct prefetched_program *prefetched;

	code__at(code, label->address); /* any worker can decode, but only one can locate */
	/* With probes, only the pre-inliner needs lines. */
	if (pool__nr_workers(prefetcher->pool) == 1 || (code->probes && !has_call_chain))
		return;
	pthread_mutex_lock(&prefetcher->lock);
	prefetched = get_prefetched(prefetcher, code);
	vec__push(&prefetched->queue, label);
	if (!prefetched->has_task) {
		struct locate_task *task = arena__alloc(&prefetcher->arena, sizeof(*task));

		*task = (struct locate_task){ { locate_labels, &prefetcher->tasks },
					      prefetcher,
					      prefetched };
		prefetched->has_task = true;
		pool__offer(prefetcher->pool, &task->task);
	}
	pthread_mutex_unlock(&prefetcher->lock);
}

void prefetcher__init(struct prefetcher *prefetcher, struct pool *pool)
{
	*prefetcher = (struct prefetcher){
		.observer = { add_label },
		.pool = pool,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.programs = HASH_OF(struct prefetched_program),
	};
}

void prefetcher__stop(struct prefetcher *prefetcher)
{
	prefetcher->is_stopping = true;
	pool__wait_group(prefetcher->pool, &prefetcher->tasks);
}

struct program *prefetcher__get_program(struct prefetcher *prefetcher, const struct code *code)
{
	return &get_prefetched(prefetcher, code)->program;
}

void prefetcher__exit(struct prefetcher *prefetcher)
{
	struct prefetched_program *prefetched;

	hash__for_each(prefetched, &prefetcher->programs) {
		program__exit(&prefetched->program);
		vec__exit(&prefetched->queue);
	}
	hash__exit(&prefetcher->programs);
	arena__exit(&prefetcher->arena);
}

struct job {
	const struct code *code;
	const struct trace_table *traces;
};

static void decode_trace(void *context, size_t index, unsigned int worker)
{
	const struct job *job = context;

	if (job->traces->slots[index].times)
		code__at(job->code, job->traces->slots[index].trace.to);
}

static void read_unit(void *context, size_t index, unsigned int worker)
{
	const struct code *code = ((const struct job *)context)->code;
	struct inline_chain chain __cleanup(vec__cleanup) = {};

	if (code->labels.at[index].insn_array)
		debuginfo__inline_chain(code->debuginfo, code->labels.at[index].address, &chain);
}

void prefetcher__read_code(struct prefetcher *prefetcher, const struct code *code,
			   const struct counts *counts)
{
	struct job job = { code, &counts->traces };

	if (debuginfo__is_empty(code->debuginfo))
		return;
	pool__for_each(prefetcher->pool, counts->traces.nr_slots, decode_trace, &job);
	pool__for_each(prefetcher->pool, code->labels.nr, read_unit, &job);
}
