/* SPDX-License-Identifier: GPL-2.0-only */
/* Pairs each thread's entries to system calls with their exits. */
#ifndef PERFX_TOOLS_TRACE_CALLS_H
#define PERFX_TOOLS_TRACE_CALLS_H

#include "tools/trace/selection.h"
#include "tools/trace/signature.h"
#include "util/session/machine.h"

#define COMM_SIZE 64

/* One number of one architecture. */
struct syscall_type {
	const char *name;
	u32 id; /* dense, and the same for types of one name */
	u16 elf_machine;
	bool starts_task;		   /* it returns in the child too */
	const struct field_filter *filter; /* NULL if it is not selected */
	struct syscall_signature signature;
};

/* The task of an event. It points to nothing, so it survives the compaction of a session. */
struct task_snapshot {
	s32 pid, tid, cpu;
	char comm[COMM_SIZE];
};

struct call {
	const struct syscall_type *type;
	struct task_snapshot task;
	bool has_entry, has_exit;
	bool was_announced; /* for the consumer; false at the entry */
	u64 entry_time, exit_time;
	u64 blocked_ns; /* off the CPU, other than by preemption */
	u64 args[SYSCALL_MAX_ARGS];
	s64 result;
	struct buf strings;
	u32 string_offsets[SYSCALL_MAX_ARGS]; /* plus 1; 0 if the argument has no text */
};

/* Embed it in the consumer's state. Only calls that are selected by name reach the callbacks. */
struct call_tracker {
	const struct selection *selection;
	void (*enter)(struct call_tracker *tracker, struct call *call);
	/* @exit is the sample of the exit, or NULL if none will come. */
	void (*finish)(struct call_tracker *tracker, struct call *call, const struct sample *exit);

	/* private */
	u16 elf_machine;
	VEC(struct call_event) events;	     /* by evsel->index */
	VEC(struct syscall_type *) types[2]; /* by number: native, and 32-bit */
	struct hash type_ids;		     /* by name */
	struct hash threads;		     /* of struct traced_thread, by tid */
	size_t nr_exited_threads;
	struct arena arena;
};

void task_snapshot__init(struct task_snapshot *task, const struct sample *sample);
/* For a field for which is_common_field() holds. */
struct field_value task_snapshot__get_field(const struct task_snapshot *task, const char *name);
/* The text of the argument @index, or NULL. */
const char *call__get_string(const struct call *call, size_t index);
/* A get_field_fn for a struct call. */
struct field_value call__get_field(const void *call, const char *name);

static inline bool call__has_duration(const struct call *call)
{
	return call->has_entry && call->has_exit;
}

/* Returns whether the input has events that pair. */
bool call_tracker__start_input(struct call_tracker *tracker, const struct input *input);
/* Takes the samples in time order. Returns false if @sample is no part of a system call. */
bool call_tracker__process_sample(struct call_tracker *tracker, const struct sample *sample);
void call_tracker__process_record(struct call_tracker *tracker, const struct record *record);
/* The call that the thread @tid is in, or NULL. */
struct call *call_tracker__find_call(const struct call_tracker *tracker, s32 tid);
/* Finishes the calls that have not returned. */
void call_tracker__finish_input(struct call_tracker *tracker);
void call_tracker__exit(struct call_tracker *tracker);

#endif
