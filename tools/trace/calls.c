// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two families of tracepoints report system calls. raw_syscalls has one pair for all of them, with
 * the number and six registers. syscalls has a pair for each call, which on new kernels includes
 * the strings that it was given. A recording may have both, and then each call appears twice.
 *
 * An exit may have no entry: tracing began during the call, as it does for a command's execve, or
 * events were lost. An entry may have no exit: the thread ended, or tracing did.
 */
#include "tools/trace/calls.h"

#include <event-parse.h>
#include <stdio.h>

#include "util/elf/binary.h"
#include "util/live/syscall-events.h"

#define MIN_EXITED_THREADS 1024

enum family : u8 {
	FAMILY_NONE,
	FAMILY_RAW = 1 << 0,
	FAMILY_NAMED = 1 << 1,
};

/* Where the samples of one tracepoint have their fields. */
struct call_event {
	enum family family;
	bool is_exit;
	struct field_location number, result;
	struct field_location args[SYSCALL_MAX_ARGS], strings[SYSCALL_MAX_ARGS];
};

struct traced_thread {
	struct call call; /* the current one, or the last */
	bool is_in_call, has_exited;
	u8 families;	   /* that have reported the entry of @call, or else its exit */
	u64 blocked_since; /* 0 unless it is blocked in @call */
	bool is_compat;	   /* its program is 32-bit, and so has other numbers */
};

void task_snapshot__init(struct task_snapshot *task, const struct sample *sample)
{
	size_t length = strnlen(sample->thread->comm, COMM_SIZE - 1);

	task->pid = sample->pid;
	task->tid = sample->tid;
	task->cpu = sample->cpu;
	memcpy(task->comm, sample->thread->comm, length);
	task->comm[length] = '\0';
}

struct field_value task_snapshot__get_field(const struct task_snapshot *task, const char *name)
{
	if (!strcmp(name, "common_pid"))
		return (struct field_value){ FIELD_SIGNED, .number = task->tid };
	if (!strcmp(name, "common_cpu") || !strcmp(name, "CPU"))
		return (struct field_value){ task->cpu < 0 ? FIELD_ABSENT : FIELD_SIGNED,
					     .number = task->cpu };
	return (struct field_value){ FIELD_TEXT, strlen(task->comm), task->comm };
}

const char *call__get_string(const struct call *call, size_t index)
{
	return call->string_offsets[index] ? call->strings.data + call->string_offsets[index] - 1 :
					     NULL;
}

struct field_value call__get_field(const void *subject, const char *name)
{
	const struct call *call = subject;
	int index = syscall_signature__find(&call->type->signature, name);
	const char *text;

	if (is_common_field(name))
		return task_snapshot__get_field(&call->task, name);
	if (!strcmp(name, "ret") && call->has_exit)
		return (struct field_value){ FIELD_SIGNED, .number = call->result };
	if (index < 0 || !call->has_entry)
		return (struct field_value){};
	text = call__get_string(call, index);
	if (text)
		return (struct field_value){ FIELD_TEXT, strlen(text), text };
	return syscall_parameter__read(&call->type->signature.parameters[index], call->args[index]);
}

static void locate_registers(struct call_event *event, const struct evsel *evsel)
{
	struct field_location array = evsel__locate_field(evsel, "args");
	u32 size = array.size / SYSCALL_MAX_ARGS;

	for (u32 i = 0; i < SYSCALL_MAX_ARGS && (size == 4 || size == 8); i++)
		event->args[i] =
			(struct field_location){ FIELD_UNSIGNED, array.offset + i * size, size };
}

/* The arguments follow the number, and the strings follow those. */
static void locate_arguments(struct call_event *event, const struct evsel *evsel)
{
	const struct tep_format_field *field = evsel->format->format.fields->next;

	for (size_t i = 0; i < SYSCALL_MAX_ARGS && field && !text__starts_with(field->name, "__");
	     i++, field = field->next) {
		char *name = mem__printf("__%s" STRING_FIELD_SUFFIX, field->name);

		event->args[i] = field_location__from_format(field);
		event->strings[i] = evsel__locate_field(evsel, name);
		free(name);
	}
}

/* Returns what follows @prefix in the name of a system call's tracepoint, or NULL. */
static const char *get_suffix(const struct evsel *evsel, const char *prefix)
{
	const struct tep_event *format = evsel->format;

	if (!format || evsel->raw_is_text || !format->system || !format->name ||
	    !format->format.fields || !text__ends_with(format->system, "syscalls") ||
	    !text__starts_with(format->name, prefix))
		return NULL;
	return format->name + strlen(prefix);
}

/* A raw tracepoint, whose suffix is empty, pairs with any other. */
static bool has_counterpart(const struct call_tracker *tracker, const struct evlist *evlist,
			    const char *prefix, const char *suffix)
{
	vec__for_each(evsel, &evlist->events) {
		const char *other = get_suffix(*evsel, prefix);

		if (other && (!*other || !strcmp(other, suffix)) &&
		    !selection__names_event(tracker->selection, *evsel))
			return true;
	}
	return false;
}

static struct call_event classify_event(const struct call_tracker *tracker,
					const struct evlist *evlist, const struct evsel *evsel)
{
	const char *exit_suffix = get_suffix(evsel, "sys_exit");
	const char *suffix = exit_suffix ?: get_suffix(evsel, "sys_enter");
	struct call_event event = { .is_exit = exit_suffix };

	if (!suffix || selection__names_event(tracker->selection, evsel) ||
	    !has_counterpart(tracker, evlist, event.is_exit ? "sys_enter" : "sys_exit", suffix))
		return event;
	event.family = *suffix ? FAMILY_NAMED : FAMILY_RAW;
	event.number = field_location__from_format(evsel->format->format.fields);
	if (event.is_exit)
		event.result = evsel__locate_field(evsel, "ret");
	else if (*suffix)
		locate_arguments(&event, evsel);
	else
		locate_registers(&event, evsel);
	return event;
}

bool call_tracker__start_input(struct call_tracker *tracker, const struct input *input)
{
	bool has_pairs = false;

	tracker->elf_machine = env__elf_machine(&input->env);
	tracker->threads = HASH_OF(struct traced_thread);
	tracker->events.nr = tracker->types[0].nr = tracker->types[1].nr = 0;
	vec__for_each(evsel, &input->evlist.events) {
		vec__push(&tracker->events, classify_event(tracker, &input->evlist, *evsel));
		has_pairs |= vec__last(&tracker->events).family != FAMILY_NONE;
	}
	return has_pairs;
}

static struct syscall_type *create_type(struct call_tracker *tracker, u16 elf_machine, size_t nr)
{
	const struct syscall *syscall = syscalls__find(elf_machine, (s64)nr);
	struct syscall_type *type = arena__new(&tracker->arena, struct syscall_type);
	int index;

	type->name = syscall		     ? syscall->name :
		     nr < MAX_SYSCALL_NUMBER ? arena__printf(&tracker->arena, "syscall_%zu", nr) :
					       "syscall_invalid";
	type->id = hash__id(hash__intern(&tracker->type_ids, type->name, strlen(type->name), NULL));
	type->elf_machine = elf_machine;
	type->starts_task = text__to_choice("fork|vfork|clone|clone3", type->name, &index);
	type->filter = selection__find_syscall(tracker->selection, type->name);
	syscall_signature__init(&type->signature, syscall,
				elf_machine != EM_386 && elf_machine != EM_ARM);
	return type;
}

static const struct syscall_type *get_type(struct call_tracker *tracker, bool is_compat, u64 nr)
{
	auto types = &tracker->types[is_compat];

	nr = min(nr, MAX_SYSCALL_NUMBER);
	vec__extend(types, nr + 1);
	if (unlikely(!types->at[nr]))
		types->at[nr] =
			create_type(tracker,
				    is_compat ? syscalls__get_compat_machine(tracker->elf_machine) :
						tracker->elf_machine,
				    nr);
	return types->at[nr];
}

static struct traced_thread *find_thread(const struct call_tracker *tracker, s32 tid)
{
	return hash__find(&tracker->threads, &tid, sizeof(tid));
}

struct call *call_tracker__find_call(const struct call_tracker *tracker, s32 tid)
{
	struct traced_thread *thread = find_thread(tracker, tid);

	return thread && thread->is_in_call ? &thread->call : NULL;
}

static void finish_call(struct call_tracker *tracker, struct traced_thread *thread,
			const struct sample *exit)
{
	if (thread->is_in_call && thread->call.type->filter)
		tracker->finish(tracker, &thread->call, exit);
	thread->is_in_call = false;
}

static void begin_call(struct call_tracker *tracker, struct traced_thread *thread,
		       const struct syscall_type *type, const struct sample *sample)
{
	struct call *call = &thread->call;

	finish_call(tracker, thread, NULL);
	call->type = type;
	task_snapshot__init(&call->task, sample);
	call->has_entry = call->has_exit = call->was_announced = false;
	call->blocked_ns = thread->blocked_since = 0;
	call->strings.size = 0;
	memset(call->string_offsets, 0, sizeof(call->string_offsets));
	thread->families = FAMILY_NONE;
	thread->is_in_call = true;
}

static void read_strings(struct call *call, const struct call_event *event,
			 const struct sample *sample)
{
	for (size_t i = 0; i < call->type->signature.nr_parameters; i++) {
		struct field_value value = field_location__read(&event->strings[i], sample);

		if (value.type != FIELD_TEXT || !call->type->signature.parameters[i].is_string ||
		    !call->args[i])
			continue;
		call->string_offsets[i] = call->strings.size + 1;
		buf__add(&call->strings, value.text, value.size);
		buf__add_char(&call->strings, '\0');
	}
}

/* Whether @event reports again what the other family has just reported. */
static bool is_duplicate(const struct traced_thread *thread, const struct call_event *event,
			 const struct syscall_type *type)
{
	return thread->call.type == type && thread->is_in_call != event->is_exit &&
	       thread->call.has_exit == event->is_exit && !(thread->families & event->family);
}

static void process_entry(struct call_tracker *tracker, struct traced_thread *thread,
			  const struct call_event *event, const struct syscall_type *type,
			  const struct sample *sample)
{
	struct call *call = &thread->call;

	if (!is_duplicate(thread, event, type)) {
		begin_call(tracker, thread, type, sample);
		call->has_entry = true;
		call->entry_time = sample->time;
		for (size_t i = 0; i < type->signature.nr_parameters; i++)
			call->args[i] = field_location__read(&event->args[i], sample).number;
		if (type->filter && tracker->enter)
			tracker->enter(tracker, call);
	}
	thread->families |= event->family;
	if (event->family == FAMILY_NAMED)
		read_strings(call, event, sample);
}

/* @type is NULL if the kernel has forgotten the number, as in rt_sigreturn on x86. */
static void process_exit(struct call_tracker *tracker, struct traced_thread *thread,
			 const struct call_event *event, const struct syscall_type *type,
			 const struct sample *sample)
{
	s64 result = (s64)field_location__read(&event->result, sample).number;
	struct call *call = &thread->call;

	if (!thread->is_in_call || (type && type->id != call->type->id)) {
		if (!type || is_duplicate(thread, event, type) || (type->starts_task && !result)) {
			thread->families |= event->family;
			return;
		}
		begin_call(tracker, thread, type, sample);
	}
	call->has_exit = true;
	call->exit_time = max(sample->time, call->has_entry ? call->entry_time : 0);
	call->result = thread->is_compat && syscalls__is_error((s32)result) ? (s32)result : result;
	thread->families = event->family;
	finish_call(tracker, thread, sample);
}

bool call_tracker__process_sample(struct call_tracker *tracker, const struct sample *sample)
{
	const struct call_event *event;
	struct traced_thread *thread;
	const struct syscall_type *type;
	struct field_value number;

	if (sample->evsel->index >= tracker->events.nr)
		return false;
	event = &tracker->events.at[sample->evsel->index];
	number = field_location__read(&event->number, sample);
	if (!field_value__is_number(&number))
		return false;
	thread = hash__intern(&tracker->threads, &sample->tid, sizeof(sample->tid), NULL);
	tracker->nr_exited_threads -= thread->has_exited;
	thread->has_exited = false;
	thread->is_compat = thread__is_32_bit(sample->thread);
	type = get_type(tracker, thread->is_compat, number.number);
	if (event->is_exit)
		process_exit(tracker, thread, event, (s64)number.number == -1 ? NULL : type,
			     sample);
	else
		process_entry(tracker, thread, event, type, sample);
	return true;
}

static void process_switch(struct traced_thread *thread, const struct record *record)
{
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		thread->blocked_since =
			record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? 0 : record->time;
	} else if (thread->blocked_since) {
		thread->call.blocked_ns += record->time - min(record->time, thread->blocked_since);
		thread->blocked_since = 0;
	}
}

/* The hash table cannot remove an entry, so the others move to a new one. */
static void drop_exited_threads(struct call_tracker *tracker)
{
	struct hash old = tracker->threads;
	struct traced_thread *thread;

	tracker->threads = HASH_OF(struct traced_thread);
	hash__for_each(thread, &old) {
		if (thread->has_exited)
			buf__exit(&thread->call.strings);
		else
			*(struct traced_thread *)hash__intern(&tracker->threads,
							      hash__key(&old, thread), sizeof(s32),
							      NULL) = *thread;
	}
	hash__exit(&old);
	tracker->nr_exited_threads = 0;
}

static void process_thread_exit(struct call_tracker *tracker, struct traced_thread *thread)
{
	finish_call(tracker, thread, NULL);
	tracker->nr_exited_threads += !thread->has_exited;
	thread->has_exited = true;
	if (tracker->nr_exited_threads > max(MIN_EXITED_THREADS, hash__nr(&tracker->threads) / 2))
		drop_exited_threads(tracker);
}

static void finish_all_calls(struct call_tracker *tracker)
{
	struct traced_thread *thread;

	hash__for_each(thread, &tracker->threads)
		finish_call(tracker, thread, NULL);
}

void call_tracker__process_record(struct call_tracker *tracker, const struct record *record)
{
	struct traced_thread *thread;

	if (record_type__is_switch(record->type)) {
		thread = find_thread(tracker, record->tid);
		if (thread && thread->is_in_call)
			process_switch(thread, record);
	} else if (record->type == PERF_RECORD_EXIT) {
		thread = find_thread(tracker, record->task.tid);
		if (thread)
			process_thread_exit(tracker, thread);
	} else if (record->type == PERF_RECORD_LOST) {
		/* The next exit of any thread may be that of a later call. */
		finish_all_calls(tracker);
	}
}

static void delete_threads(struct call_tracker *tracker)
{
	struct traced_thread *thread;

	hash__for_each(thread, &tracker->threads)
		buf__exit(&thread->call.strings);
	hash__exit(&tracker->threads);
	tracker->threads = (struct hash){};
	tracker->nr_exited_threads = 0;
}

void call_tracker__finish_input(struct call_tracker *tracker)
{
	finish_all_calls(tracker);
	delete_threads(tracker);
}

void call_tracker__exit(struct call_tracker *tracker)
{
	delete_threads(tracker);
	vec__exit(&tracker->events);
	vec__exit(&tracker->types[0]);
	vec__exit(&tracker->types[1]);
	hash__exit(&tracker->type_ids);
	arena__exit(&tracker->arena);
}
