// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the thread_runtime of an id. A tracepoint's fields hold the kernel's own thread ids, while
 * samples and records hold those of perf's pid namespace. They are the same unless perf ran in a
 * container, which the first sched_switch shows. From then on there is a table for each, and a
 * switch joins the two.
 */
#include "util/base/text.h"
#include "util/timeline/trace-state.h"

static inline struct thread_runtime **get_slot(struct tid_table *table, s32 tid)
{
	struct recent_tid *recent = &table->recent[(u32)tid % ARRAY_SIZE(table->recent)];

	if (unlikely(recent->tid != tid || !recent->slot))
		*recent = (struct recent_tid){ hash__intern(&table->slots, &tid, sizeof(tid), NULL),
					       tid };
	return recent->slot;
}

static struct tid_table *get_sample_table(struct trace_state *trace_state)
{
	return trace_state->has_pid_namespace ? &trace_state->by_sample_tid :
						&trace_state->by_kernel_tid;
}

[[gnu::cold]] static struct thread_runtime *add_runtime(struct trace_state *trace_state, s32 tid)
{
	struct tracer *tracer = trace_state->tracer;
	struct thread_runtime *runtime = arena__new(&tracer->arena, struct thread_runtime);

	*runtime = (struct thread_runtime){
		.id = tracer->runtimes.nr,
		.pid = -1,
		.moved_to = -1,
		.tid = tid,
		.comm = arena__printf(&tracer->arena, ":%d", tid),
	};
	vec__push(&tracer->runtimes, runtime);
	return runtime;
}

static inline struct thread_runtime *find_or_add(struct trace_state *trace_state,
						 struct tid_table *table, s32 tid)
{
	struct thread_runtime **slot = get_slot(table, tid);

	if (unlikely(!*slot))
		*slot = add_runtime(trace_state, tid);
	return *slot;
}

/* An event from a kworker, ksoftirqd or migration thread implies a system-wide recording. */
static bool is_per_cpu_kthread(const char *comm)
{
	return text__starts_with(comm, "kworker/") || text__starts_with(comm, "ksoftirqd/") ||
	       text__starts_with(comm, "migration/");
}

[[gnu::cold]] static void set_thread(struct trace_state *trace_state,
				     struct thread_runtime *runtime, const struct thread *thread)
{
	runtime->thread = thread;
	runtime->pid = thread->pid;
	trace_state->is_system_wide |= is_per_cpu_kthread(thread->comm);
	if (thread->has_comm && !runtime->is_in_payloads)
		runtime->comm = thread->comm;
}

struct thread_runtime *trace_state__find_thread(struct trace_state *trace_state, s32 tid,
						const char *comm)
{
	struct thread_runtime *runtime;

	if (tid <= 0)
		return NULL;
	runtime = find_or_add(trace_state, &trace_state->by_kernel_tid, tid);
	runtime->is_in_payloads = true;
	runtime->comm = comm ?: runtime->comm;
	return runtime;
}

struct thread_runtime *trace_state__by_sample_tid(struct trace_state *trace_state, s32 tid)
{
	return tid > 0 ? find_or_add(trace_state, get_sample_table(trace_state), tid) : NULL;
}

struct thread_runtime *trace_state__owner(struct trace_state *trace_state,
					  const struct thread *thread)
{
	struct thread_runtime *runtime =
		thread ? trace_state__by_sample_tid(trace_state, thread->tid) : NULL;

	if (runtime && unlikely(runtime->thread != thread))
		set_thread(trace_state, runtime, thread);
	return runtime;
}

static void separate_tables(struct trace_state *trace_state)
{
	struct thread_runtime **slot;

	trace_state->has_pid_namespace = true;
	hash__for_each(slot, &trace_state->by_kernel_tid.slots) {
		if (*slot && !(*slot)->is_in_payloads) {
			*get_slot(&trace_state->by_sample_tid, (*slot)->tid) = *slot;
			*slot = NULL;
		}
	}
}

/* A thread may have a runtime under each of its ids. The one that saw it switched in remains. */
static void join(struct trace_state *trace_state, s32 sample_tid, s32 kernel_tid)
{
	struct thread_runtime **sample_slot = get_slot(&trace_state->by_sample_tid, sample_tid);
	struct thread_runtime **kernel_slot = get_slot(&trace_state->by_kernel_tid, kernel_tid);

	if (*sample_slot && !(*sample_slot)->is_in_payloads) {
		if (!*kernel_slot || (*kernel_slot)->phase != THREAD_RUNTIME_LIVE ||
		    (*kernel_slot)->now.kind != SPAN_RUNNING) {
			if (*kernel_slot)
				(*kernel_slot)->phase = THREAD_RUNTIME_DEAD;
			*kernel_slot = *sample_slot;
			(*sample_slot)->tid = kernel_tid;
		} else {
			(*sample_slot)->phase = THREAD_RUNTIME_DEAD;
		}
	}
	*sample_slot = find_or_add(trace_state, &trace_state->by_kernel_tid, kernel_tid);
}

struct thread_runtime *trace_state__owner_as(struct trace_state *trace_state,
					     const struct thread *thread, s32 tid, const char *comm)
{
	if (tid > 0 && thread->tid > 0) {
		if (tid != thread->tid && !trace_state->has_pid_namespace)
			separate_tables(trace_state);
		if (trace_state->has_pid_namespace) {
			join(trace_state, thread->tid, tid);
			trace_state__owner(trace_state, thread);
		}
	}
	return trace_state__find_thread(trace_state, tid, comm);
}

static void replace(struct tid_table *table, s32 tid, const struct thread_runtime *old,
		    struct thread_runtime *new)
{
	struct thread_runtime **slot = get_slot(table, tid);

	if (*slot == old)
		*slot = new;
}

struct thread_runtime *trace_state__renew(struct trace_state *trace_state,
					  struct thread_runtime *old)
{
	struct thread_runtime *runtime = add_runtime(trace_state, old->tid);

	runtime->comm = old->comm;
	runtime->is_in_payloads = old->is_in_payloads;
	replace(&trace_state->by_kernel_tid, old->tid, old, runtime);
	if (old->thread)
		replace(&trace_state->by_sample_tid, old->thread->tid, old, NULL);
	return runtime;
}

void trace_state__change_tid(struct trace_state *trace_state, struct thread_runtime *runtime,
			     s32 tid)
{
	replace(&trace_state->by_kernel_tid, runtime->tid, runtime, NULL);
	*get_slot(&trace_state->by_kernel_tid, tid) = runtime;
	runtime->tid = tid;
}
