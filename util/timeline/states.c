// SPDX-License-Identifier: GPL-2.0-only
/*
 * The states of threads.
 *
 *	             wakeup              switch in
 *	blocked  ------------> runnable ------------> running
 *	   ^                      ^      preemption    |   |
 *	   |                      '--------------------'   |
 *	   '------------------- any other switch out ------'
 *
 * If only the announcement of a wakeup was recorded, it stands for the wakeup. With neither, a
 * thread is blocked until it runs.
 *
 * An event that the present state does not allow proves that others were missed. The state that
 * it ends is then unknown, rather than longer than it was.
 */
#include "util/timeline/trace-state.h"

/* Ends the present state, if any, with @flags. The next keeps its CPU, stack and wakeup. */
static void enter(struct trace_state *trace_state, struct thread_runtime *runtime,
		  enum span_kind kind, u64 time, unsigned int flags)
{
	struct span *now = &runtime->now;

	if (runtime->phase == THREAD_RUNTIME_LIVE) {
		struct span *ended = trace_state__add_span(trace_state, now);

		ended->end = time = max(time, now->start);
		ended->flags |= flags;
		if (now->kind < SPAN_UNKNOWN)
			runtime->state_ns[now->kind] += time - now->start;
	}
	runtime->phase = THREAD_RUNTIME_LIVE;
	now->kind = kind;
	now->flags = 0;
	now->start = time;
	now->runtime = runtime;
	now->thread = runtime->thread;
}

/* Whether we would have seen every switch of @runtime, from the start of the recording. */
static bool is_followed_from_start(const struct trace_state *trace_state,
				   const struct thread_runtime *runtime)
{
	const struct env *env = &trace_state->machine->input.env;

	if (!trace_state->tracer->covers_recording || !runtime->is_preexisting ||
	    runtime->fork_time || runtime->phase != THREAD_RUNTIME_NEW || !trace_state->start)
		return false;
	/*
	 * A recorder also lists threads that it does not follow: the main one, or other cgroups'.
	 */
	return !(runtime->pid == runtime->tid && env__has_option(env, 't', "--tid")) &&
	       !env__has_option(env, 'G', "--cgroup") &&
	       !trace_state__nr_cpus_left_out(trace_state);
}

/* Before the first event of @runtime, which shows that it has been in the state @kind until now. */
static void backdate(struct trace_state *trace_state, struct thread_runtime *runtime,
		     enum span_kind kind)
{
	if (unlikely(runtime->phase == THREAD_RUNTIME_NEW) &&
	    is_followed_from_start(trace_state, runtime)) {
		runtime->now.cpu = -1;
		enter(trace_state, runtime, kind, trace_state->start, 0);
		runtime->now.flags = SPAN_PARTIAL;
	}
}

static void start_running(struct trace_state *trace_state, struct thread_runtime *runtime, s32 cpu,
			  unsigned int flags)
{
	enter(trace_state, runtime, SPAN_RUNNING, trace_state->now, flags);
	runtime->now.cpu = cpu;
	runtime->now.stack = NULL;
	runtime->now.wakeup = runtime->waking = (struct wakeup){};
	runtime->last_seen = trace_state->now;
	runtime->moved_to = -1;
}

void trace_state__end_thread(struct trace_state *trace_state, struct thread_runtime *runtime)
{
	if (thread_runtime__is(runtime, SPAN_RUNNING))
		enter(trace_state, runtime, SPAN_UNKNOWN, runtime->last_seen, 0);
	runtime->phase = THREAD_RUNTIME_DEAD;
}

/* An id that is in use by a new thread cannot still be that of an old one. */
struct thread_runtime *trace_state__process_fork(struct trace_state *trace_state,
						 struct thread_runtime *runtime)
{
	if (runtime && runtime->phase != THREAD_RUNTIME_NEW) {
		trace_state__end_thread(trace_state, runtime);
		runtime = trace_state__renew(trace_state, runtime);
	}
	if (runtime)
		runtime->fork_time = trace_state->now;
	return runtime;
}

/* @runtime is on @cpu, so any other thread that was running there has left without an event. */
void trace_state__evict(struct trace_state *trace_state, struct cpu *cpu, s32 number,
			const struct thread_runtime *runtime)
{
	struct thread_runtime *current = cpu->current;

	cpu->current = NULL;
	if (!current || current == runtime || !thread_runtime__is(current, SPAN_RUNNING) ||
	    current->now.cpu != number)
		return;
	if (current->has_exited)
		trace_state__end_thread(trace_state, current);
	else
		current->now.kind = SPAN_UNKNOWN;
}

static void end_block(struct trace_state *trace_state, struct thread_runtime *runtime, u64 time)
{
	runtime->now.wakeup = runtime->waking;
	enter(trace_state, runtime, SPAN_RUNNABLE, time, SPAN_WOKEN);
}

/* Ends a wait at its sched_waking, if no sched_wakeup came. */
static void finish_pending_wakeup(struct trace_state *trace_state, struct thread_runtime *runtime,
				  s32 cpu)
{
	if (runtime->phase == THREAD_RUNTIME_NEW &&
	    (runtime->fork_time || runtime->waking.is_known)) {
		runtime->now.wakeup = runtime->waking;
		enter(trace_state, runtime, SPAN_RUNNABLE,
		      max(runtime->fork_time, runtime->waking.time), 0);
	} else if (thread_runtime__is(runtime, SPAN_BLOCKED) && runtime->waking.is_known) {
		end_block(trace_state, runtime, runtime->waking.time);
	}
	if (thread_runtime__is(runtime, SPAN_RUNNABLE))
		runtime->now.cpu = cpu;
}

void trace_state__switch_in(struct trace_state *trace_state, struct thread_runtime *runtime,
			    s32 number)
{
	struct cpu *cpu = trace_state__cpu(trace_state, number);

	if (runtime && runtime->phase == THREAD_RUNTIME_DEAD)
		runtime = trace_state__renew(trace_state, runtime);
	if (cpu) {
		trace_state__evict(trace_state, cpu, number, runtime);
		cpu->current = runtime;
		cpu->is_idle = !runtime;
	}
	if (!runtime)
		return;
	backdate(trace_state, runtime, SPAN_BLOCKED);
	if (thread_runtime__is(runtime, SPAN_RUNNING) ||
	    (runtime->moved_to >= 0 && runtime->moved_to != number))
		runtime->now.kind = SPAN_UNKNOWN;
	finish_pending_wakeup(trace_state, runtime, number);
	start_running(trace_state, runtime, number,
		      thread_runtime__is(runtime, SPAN_BLOCKED) ? SPAN_WOKEN : 0);
}

/* @state is the kernel's letter, or 0 for a wait of no known kind. */
void trace_state__switch_out(struct trace_state *trace_state, struct thread_runtime *runtime,
			     s32 number, char state, const struct stack *stack)
{
	struct cpu *cpu = trace_state__cpu(trace_state, number);

	if (cpu)
		trace_state__evict(trace_state, cpu, number, runtime);
	if (!runtime || runtime->phase == THREAD_RUNTIME_DEAD)
		return;
	runtime->is_followed = true;
	backdate(trace_state, runtime, SPAN_RUNNING);
	if (runtime->phase == THREAD_RUNTIME_NEW)
		start_running(trace_state, runtime, number, 0);
	if (!thread_runtime__is(runtime, SPAN_RUNNING) ||
	    (runtime->now.cpu != number && runtime->now.cpu >= 0))
		runtime->now.kind = SPAN_UNKNOWN;
	enter(trace_state, runtime, state == 'R' ? SPAN_RUNNABLE : SPAN_BLOCKED, trace_state->now,
	      SPAN_SWITCHED_OUT | (state == 'R' ? SPAN_PREEMPTED : 0));
	runtime->now.cpu = number;
	runtime->now.stack = stack;
	runtime->now.state = state;
	runtime->now.wakeup = (struct wakeup){};
	/* A wakeup may overtake the switch, but we can tell only if we would see a later one. */
	if (!trace_state->is_system_wide)
		runtime->waking = (struct wakeup){};
	if (state == 'X' || state == 'Z' || state == 'x')
		runtime->phase = THREAD_RUNTIME_DEAD;
}

/* A woken thread must run before it can be woken again. Only chosen threads get an event twice. */
static bool has_run_unseen(const struct trace_state *trace_state,
			   const struct thread_runtime *runtime)
{
	return trace_state->is_system_wide && thread_runtime__is(runtime, SPAN_RUNNABLE) &&
	       runtime->now.wakeup.is_known;
}

/* The wakeup in @runtime->waking is done. */
void trace_state__wake(struct trace_state *trace_state, struct thread_runtime *runtime, s32 cpu)
{
	backdate(trace_state, runtime, SPAN_BLOCKED);
	/* From no known state this proves nothing: a running thread can be woken too. */
	if (thread_runtime__is(runtime, SPAN_BLOCKED)) {
		end_block(trace_state, runtime, trace_state->now);
	} else if (runtime->phase == THREAD_RUNTIME_NEW || has_run_unseen(trace_state, runtime)) {
		runtime->now.kind = SPAN_UNKNOWN;
		runtime->now.wakeup = runtime->waking;
		runtime->now.cpu = cpu;
		enter(trace_state, runtime, SPAN_RUNNABLE, trace_state->now, 0);
	}
	runtime->waking = (struct wakeup){};
}

/* Any sample shows that its thread is running. That is news only if we had no state for it. */
void trace_state__process_sample(struct trace_state *trace_state, const struct trace_event *event)
{
	struct thread_runtime *runtime = trace_state__owner(trace_state, event->thread);

	trace_state->has_ticks |= event->flags & TRACE_EVENT_IS_TICK;
	if (!runtime)
		return;
	backdate(trace_state, runtime, SPAN_RUNNING);
	if (runtime->phase == THREAD_RUNTIME_NEW || thread_runtime__is(runtime, SPAN_UNKNOWN)) {
		start_running(trace_state, runtime, -1, 0);
		runtime->now.flags = SPAN_PARTIAL;
	}
	/* Not every event says on which CPU. */
	if (unlikely(runtime->now.cpu < 0) && thread_runtime__is(runtime, SPAN_RUNNING)) {
		struct cpu *cpu = trace_state__cpu(trace_state, event->cpu);

		runtime->now.cpu = event->cpu;
		if (cpu && !cpu->current)
			cpu->current = runtime;
	}
	runtime->last_seen = trace_state->now;
	/* This event fires just before the SWITCH record, and has the stack that it lacks. */
	if (event->flags & TRACE_EVENT_IS_CONTEXT_SWITCH)
		runtime->leave_at = event->stack;
	if ((event->flags & TRACE_EVENT_IS_TICK) && thread_runtime__is(runtime, SPAN_RUNNING)) {
		runtime->now.stack = event->stack;
		runtime->now.thread = event->thread;
		enter(trace_state, runtime, SPAN_RUNNING, trace_state->now, SPAN_PARTIAL);
		runtime->now.stack = NULL;
	}
}

void trace_state__lose_cpu(struct trace_state *trace_state, struct cpu *cpu)
{
	struct thread_runtime *current = cpu->current;

	if (current && thread_runtime__is(current, SPAN_RUNNING) &&
	    trace_state__cpu(trace_state, current->now.cpu) == cpu)
		enter(trace_state, current, SPAN_UNKNOWN, cpu->last_event, SPAN_PARTIAL);
	cpu->current = NULL;
	cpu->is_idle = false;
}

/* A thread with no event has waited throughout, or else has run throughout with no sample. */
static void add_silent_thread(struct trace_state *trace_state, struct thread_runtime *runtime)
{
	if (!is_followed_from_start(trace_state, runtime))
		return;
	runtime->thread = machine__thread(trace_state->machine, runtime->pid, runtime->tid);
	runtime->is_followed = true;
	backdate(trace_state, runtime, trace_state->has_ticks ? SPAN_BLOCKED : SPAN_UNKNOWN);
	enter(trace_state, runtime, SPAN_UNKNOWN, trace_state->now, SPAN_PARTIAL);
}

/* States last to the end of the recording, if we would have seen them change. */
void trace_state__end_states(struct trace_state *trace_state)
{
	bool sees_switch_in = (trace_state->is_system_wide || trace_state->has_switch_records) &&
			      !trace_state__nr_cpus_left_out(trace_state);
	bool sees_exit = trace_state->has_task_records ||
			 (trace_state->is_system_wide && trace_state->has_switch_tracepoint);

	for (size_t id = trace_state->first_runtime; id < trace_state->tracer->runtimes.nr; id++) {
		struct thread_runtime *runtime = trace_state->tracer->runtimes.at[id];
		u64 end;

		if (runtime->has_exited || !sees_exit)
			trace_state__end_thread(trace_state, runtime);
		if (sees_switch_in)
			add_silent_thread(trace_state, runtime);
		if (runtime->phase != THREAD_RUNTIME_LIVE)
			continue;
		finish_pending_wakeup(trace_state, runtime, runtime->now.cpu);
		/* Past what is known, the thread may have exited. */
		if (thread_runtime__is(runtime, SPAN_UNKNOWN) ||
		    (!thread_runtime__is(runtime, SPAN_RUNNING) && !sees_switch_in))
			continue;
		end = thread_runtime__is(runtime, SPAN_RUNNING) && runtime->now.cpu >= 0 ?
			      trace_state->now :
			      trace_state__get_next_gap(trace_state, runtime->now.start);
		if (runtime->now.start < end)
			enter(trace_state, runtime, SPAN_UNKNOWN, end, SPAN_PARTIAL);
	}
}
