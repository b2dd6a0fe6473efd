// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the scheduler's tracepoints and records. sched_switch names both threads, but fires in the
 * one that leaves, so a recording of chosen threads misses most switches in. SWITCH records have
 * those, and are used where the tracepoint has not reported the switch. A wakeup is announced by
 * sched_waking, which knows the waker, and done at sched_wakeup.
 */
#include <ctype.h>

#include "util/base/text.h"
#include "util/timeline/trace-state.h"

/* Text may not say that events were lost, but a break in a CPU's chain of switches does. */
static void check_chain(struct trace_state *trace_state, struct cpu *cpu,
			const struct trace_event *event, const struct thread_runtime *prev)
{
	bool is_broken = (cpu->current || cpu->is_idle) && cpu->current != prev;

	if ((event->flags & TRACE_EVENT_SKIPS) ||
	    (is_broken && trace_state->is_system_wide &&
	     !input__has(&trace_state->machine->input, INPUT_HAS_RECORDS))) {
		trace_state__add_gap(trace_state, cpu->last_switch);
		trace_state__evict(trace_state, cpu, event->cpu, NULL);
	}
	cpu->last_switch = trace_state->now;
}

enum {
	PREV_PID,
	PREV_STATE,
	NEXT_PID,
	PREV_COMM,
	NEXT_COMM
};

/* A state whose bits have no names is a number. */
static char get_letter(const char *state)
{
	if (isalpha((u8)*state))
		return *state;
	return *state == '0' ? 'R' : 0;
}

static void handle_switch(struct trace_state *trace_state, const struct trace_event *event)
{
	struct thread_runtime *prev =
		trace_state__owner_as(trace_state, event->thread, trace_event__id(event, PREV_PID),
				      event->values[PREV_COMM].text);
	struct cpu *cpu = trace_state__cpu(trace_state, event->cpu);
	char state = get_letter(event->values[PREV_STATE].text);

	trace_state->has_switch_tracepoint = true;
	if (cpu)
		check_chain(trace_state, cpu, event, prev);
	trace_state->is_system_wide |= !event->values[PREV_PID].number;
	trace_state__switch_out(trace_state, prev, event->cpu, state, event->stack);
	trace_state__switch_in(trace_state,
			       trace_state__find_thread(trace_state,
							trace_event__id(event, NEXT_PID),
							event->values[NEXT_COMM].text),
			       event->cpu);
}

enum {
	PID,
	COMM,
	DEST_CPU
};

static struct thread_runtime *get_target_thread(struct trace_state *trace_state,
						const struct trace_event *event)
{
	return trace_state__find_thread(trace_state, trace_event__id(event, PID),
					event->values[COMM].text);
}

static void set_waker(struct trace_state *trace_state, struct thread_runtime *runtime,
		      const struct trace_event *event)
{
	struct wakeup *wakeup = &runtime->waking;

	*wakeup = (struct wakeup){
		.time = trace_state->now,
		.stack = event->stack,
		.is_known = true,
		.by_interrupt = event->flags & TRACE_EVENT_IN_INTERRUPT,
	};
	if (!wakeup->by_interrupt)
		wakeup->waker = trace_state__get_event_owner(trace_state, event);
}

static void handle_waking(struct trace_state *trace_state, const struct trace_event *event)
{
	struct thread_runtime *runtime = get_target_thread(trace_state, event);

	if (runtime)
		set_waker(trace_state, runtime, event);
}

static void wake(struct trace_state *trace_state, struct thread_runtime *runtime,
		 const struct trace_event *event)
{
	if (!runtime)
		return;
	if (!runtime->waking.is_known)
		set_waker(trace_state, runtime, event);
	trace_state__wake(trace_state, runtime, event->cpu);
}

static void handle_wakeup(struct trace_state *trace_state, const struct trace_event *event)
{
	wake(trace_state, get_target_thread(trace_state, event), event);
}

static void handle_wakeup_new(struct trace_state *trace_state, const struct trace_event *event)
{
	struct thread_runtime *runtime = get_target_thread(trace_state, event);

	/* A recording of both parent and child gets the event twice. */
	if (runtime && !(runtime->fork_time && !runtime->last_seen &&
			 thread_runtime__is(runtime, SPAN_RUNNABLE)))
		wake(trace_state, trace_state__process_fork(trace_state, runtime), event);
}

static void handle_fork(struct trace_state *trace_state, const struct trace_event *event)
{
	trace_state__process_fork(trace_state, get_target_thread(trace_state, event));
}

static void handle_exit(struct trace_state *trace_state, const struct trace_event *event)
{
	struct thread_runtime *runtime = trace_state__owner_as(
		trace_state, event->thread, trace_event__id(event, PID), event->values[COMM].text);

	if (runtime)
		runtime->has_exited = true;
}

static void handle_migration(struct trace_state *trace_state, const struct trace_event *event)
{
	struct thread_runtime *runtime = get_target_thread(trace_state, event);

	if (!runtime)
		return;
	if (trace_state->is_system_wide)
		runtime->moved_to = trace_event__id(event, DEST_CPU);
	trace_state__add_span(trace_state, &(struct span){ .kind = SPAN_MIGRATION,
							   .start = trace_state->now,
							   .end = trace_state->now,
							   .runtime = runtime,
							   .cpu = event->cpu });
}

enum {
	EXEC_PID,
	EXEC_FILENAME,
	EXEC_OLD_PID
};

/* An exec names the thread after the file. If it was not the main thread, it becomes that. */
static void handle_exec(struct trace_state *trace_state, const struct trace_event *event)
{
	s32 tid = trace_event__id(event, EXEC_PID);
	s32 old_tid = trace_event__id(event, EXEC_OLD_PID);
	const char *name = text__basename(event->values[EXEC_FILENAME].text);
	const char *comm =
		arena__printf(&trace_state->tracer->arena, "%.*s", TASK_COMM_LEN - 1, name);

	if (tid > 0 && old_tid > 0 && old_tid != tid) {
		trace_state__end_thread(trace_state,
					trace_state__find_thread(trace_state, tid, NULL));
		trace_state__change_tid(trace_state,
					trace_state__find_thread(trace_state, old_tid, NULL), tid);
	}
	trace_state__owner_as(trace_state, event->thread, tid, comm);
}

#define WAKEUP_FIELDS 1, BIT(COMM), { "pid", "comm" }, .needs_context = true

const struct handler sched_handlers[] = {
	{ "sched_switch",
	  handle_switch,
	  3,
	  BIT(PREV_STATE) | BIT(PREV_COMM) | BIT(NEXT_COMM),
	  { "prev_pid", "prev_state", "next_pid", "prev_comm", "next_comm" } },
	{ "sched_waking", handle_waking, WAKEUP_FIELDS },
	{ "sched_wakeup", handle_wakeup, WAKEUP_FIELDS },
	{ "sched_wakeup_new", handle_wakeup_new, WAKEUP_FIELDS },
	{ "sched_migrate_task", handle_migration, 3, BIT(COMM), { "pid", "comm", "dest_cpu" } },
	{ "sched_process_fork", handle_fork, 1, BIT(COMM), { "child_pid", "child_comm" } },
	{ "sched_process_exec",
	  handle_exec,
	  2,
	  BIT(EXEC_FILENAME),
	  { "pid", "filename", "old_pid" } },
	{ "sched_process_exit", handle_exit, 1, BIT(COMM), { "pid", "comm" } },
	{},
};

static void process_switch_record(struct trace_state *trace_state, const struct trace_event *event)
{
	struct thread_runtime *runtime = trace_state__owner(trace_state, event->thread);
	struct cpu *cpu = trace_state__cpu(trace_state, event->cpu);
	bool is_preempted = event->record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	trace_state->has_switch_records = true;
	trace_state->is_system_wide |= event->record.type == PERF_RECORD_SWITCH_CPU_WIDE;
	if (!(event->record.misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		if (!trace_state->has_switch_tracepoint ||
		    (runtime && !thread_runtime__is(runtime, SPAN_RUNNING)))
			trace_state__switch_in(trace_state, runtime, event->cpu);
		runtime = trace_state__owner(trace_state,
					     event->thread); /* its tid may have been reused */
		if (runtime)
			runtime->is_followed = true;
	} else if (!trace_state->has_switch_tracepoint ||
		   (runtime && thread_runtime__is(runtime, SPAN_RUNNING))) {
		/* By its last switch, a thread may have lost its id. */
		if (trace_event__tid(event) == -1 && cpu)
			runtime = cpu->current;
		trace_state__switch_out(trace_state, runtime, event->cpu, is_preempted ? 'R' : 0,
					runtime ? runtime->leave_at : NULL);
		if (runtime)
			runtime->leave_at = NULL;
	}
}

static void process_task_record(struct trace_state *trace_state, const struct trace_event *event)
{
	struct thread_runtime *runtime =
		trace_state__by_sample_tid(trace_state, trace_event__id(event, RECORD_TID));

	/* Text shows names whether or not it shows these records. */
	trace_state->has_task_records |= event->record.type != PERF_RECORD_COMM;
	if (!runtime)
		return;
	if (event->record.type == PERF_RECORD_COMM) {
		runtime->is_preexisting |= !event->time && !trace_state->start;
		runtime->comm = event->values[RECORD_COMM].text;
	} else if (event->record.type == PERF_RECORD_EXIT) {
		runtime->has_exited = true;
		runtime->last_seen = trace_state->now;
	} else if (event->time && !(event->record.misc & PERF_RECORD_MISC_FORK_EXEC)) {
		/* The other forks are those that perf makes up for the threads that it finds. */
		runtime = trace_state__process_fork(trace_state, runtime);
	}
	runtime->pid = trace_event__id(event, RECORD_PID);
}

void sched__process_record(struct trace_state *trace_state, const struct trace_event *event)
{
	u32 type = event->record.type;

	if (record_type__is_switch(type))
		process_switch_record(trace_state, event);
	else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT || type == PERF_RECORD_COMM)
		process_task_record(trace_state, event);
}
