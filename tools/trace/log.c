// SPDX-License-Identifier: GPL-2.0-only
#include "tools/trace/log.h"

#include "util/tracepoint/print.h"

#define COLUMNS "time_ns <comm pid tid cpu <event duration_ns <args result <error"

#define NO_DURATION  " (         ): "
#define CHAIN_INDENT 39

void trace_log__begin(struct trace_log *log)
{
	if (log->format == TABLE_ALIGNED)
		return;
	table__begin(&log->table, log->output, log->format);
	table__add_columns(&log->table, COLUMNS);
}

/* To the microsecond. */
static void add_milliseconds(struct buf *out, u64 ns, int width)
{
	buf__add_u64_padded(out, ns / NSEC_PER_MSEC, width - 4, ' ');
	buf__add_char(out, '.');
	buf__add_u64_padded(out, ns % NSEC_PER_MSEC / NSEC_PER_USEC, 3, '0');
}

static void add_time(const struct trace_log *log, u64 time)
{
	add_milliseconds(&log->output->buf, time - min(time, log->base_time), 10);
}

static void add_task(struct buf *out, const struct task_snapshot *task)
{
	text__add_safely(out, task->comm);
	buf__add_char(out, '/');
	buf__add_s64(out, task->tid);
	buf__add_char(out, ' ');
}

static void add_quoted(struct buf *out, const char *text)
{
	buf__add_char(out, '"');
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			buf__add_char(out, '\\');
		buf__add_char(out, *text);
	}
	buf__add_char(out, '"');
}

/* Leaves the arguments in @log->text, unescaped. */
static void format_arguments(struct trace_log *log, const struct call *call)
{
	const struct syscall_signature *signature = &call->type->signature;
	struct buf *text = &log->text;

	text->size = 0;
	for (size_t i = 0; call->has_entry && i < signature->nr_parameters; i++) {
		const struct syscall_parameter *parameter = &signature->parameters[i];

		buf__add_text(text, i ? ", " : "");
		buf__add(text, parameter->name.at, slice__size(parameter->name));
		buf__add_text(text, ": ");
		if (call__get_string(call, i))
			add_quoted(text, call__get_string(call, i));
		else
			syscall_parameter__format(parameter, call->type->elf_machine, call->args[i],
						  text);
	}
}

/* Appends "@name(", @log->text and ")". */
static void add_invocation(struct trace_log *log, const char *name)
{
	struct buf *out = &log->output->buf;

	text__add_safely(out, name);
	buf__add_char(out, '(');
	text__escape(out, log->text.data, log->text.size, ESCAPE_TERMINAL);
	buf__add_char(out, ')');
}

static void add_result(struct buf *out, const struct call *call)
{
	bool is_error = syscalls__is_error(call->result);
	int error = is_error ? (int)-call->result : 0;

	buf__add_text(out, " = ");
	if (!call->has_exit)
		buf__add_char(out, '?');
	else if (is_error && !syscalls__get_error_name(error))
		buf__printf(out, "-1 (errno %d)", error);
	else if (is_error)
		buf__printf(out, "-1 %s (%s)", syscalls__get_error_name(error),
			    strerrordesc_np(error) ?: "internal to the kernel");
	else if (call->type->signature.returns_address)
		buf__add_address(out, call->result);
	else
		buf__add_s64(out, call->result);
}

static void add_frame(struct trace_log *log, const struct frame *frame)
{
	struct buf *out = &log->output->buf;

	for (u32 i = 0; i < frame__count_levels(frame, log->detail); i++) {
		struct frame_level level = frame__get_level(frame, log->detail, i);

		buf__repeat(out, ' ', CHAIN_INDENT);
		if (level.function)
			text__add_safely(out, level.function);
		else
			buf__printf(out, "[%#" PRIx64 "]", frame__offset(frame));
		if (level.is_inlined || frame->site->dso) {
			buf__add_text(out, " (");
			text__add_safely(out,
					 level.is_inlined ? "inlined" : frame->site->dso->path);
			buf__add_char(out, ')');
		}
		buf__add_char(out, '\n');
	}
}

/* The kernel's frames of a system call's tracepoint are always the same. */
static void add_chain(struct trace_log *log, const struct sample *sample, bool omits_kernel)
{
	if (!sample || !sample->stack || !evsel__has(sample->evsel, PERF_SAMPLE_CALLCHAIN))
		return;
	for (u32 i = 0; i < sample->stack->nr; i++)
		if (!omits_kernel || !frame__is_kernel(sample->stack->frames[i]))
			add_frame(log, sample->stack->frames[i]);
}

void trace_log__announce_call(struct trace_log *log, struct call *call)
{
	struct buf *out = &log->output->buf;

	call->was_announced = true;
	format_arguments(log, call);
	add_time(log, call->entry_time);
	buf__add_text(out, NO_DURATION);
	add_task(out, &call->task);
	add_invocation(log, call->type->name);
	buf__add_text(out, " ...\n");
}

static void begin_row(struct table *table, u64 time, const struct task_snapshot *task,
		      const char *event)
{
	table__u64(table, time);
	table__text(table, task->comm);
	table__s64(table, task->pid);
	table__s64(table, task->tid);
	table__u64_or_absent(table, task->cpu, task->cpu >= 0);
	table__text(table, event);
}

static void add_call_row(struct trace_log *log, const struct call *call)
{
	bool is_error = call->has_exit && syscalls__is_error(call->result);
	struct table *table = &log->table;

	begin_row(table, call->has_entry ? call->entry_time : call->exit_time, &call->task,
		  call->type->name);
	table__u64_or_absent(table, call->exit_time - call->entry_time, call__has_duration(call));
	table__text(table, call->has_entry ? buf__text(&log->text) : NULL);
	if (call->has_exit)
		table__s64(table, call->result);
	else
		table__absent(table);
	table__text(table, is_error ? syscalls__get_error_name((int)-call->result) : NULL);
}

void trace_log__add_call(struct trace_log *log, const struct call *call, const struct sample *exit)
{
	bool is_continued = call->was_announced || !call->has_entry;
	struct buf *out = &log->output->buf;

	format_arguments(log, call);
	if (log->format != TABLE_ALIGNED) {
		add_call_row(log, call);
		return;
	}
	if (call->was_announced && !call->has_exit)
		return;
	add_time(log, is_continued ? call->exit_time : call->entry_time);
	if (call__has_duration(call)) {
		buf__add_text(out, " (");
		add_milliseconds(out, call->exit_time - call->entry_time, 6);
		buf__add_text(out, " ms): ");
	} else {
		buf__add_text(out, NO_DURATION);
	}
	add_task(out, &call->task);
	buf__add_text(out, is_continued ? "... [continued]: " : "");
	add_invocation(log, call->type->name);
	add_result(out, call);
	buf__add_char(out, '\n');
	add_chain(log, exit, true);
}

void trace_log__add_sample(struct trace_log *log, const struct sample *sample)
{
	struct buf *out = &log->output->buf;
	struct task_snapshot task;

	task_snapshot__init(&task, sample);
	log->text.size = 0;
	sample__print_payload(sample, sample__find_kernel_function, &log->text);
	if (log->format != TABLE_ALIGNED) {
		begin_row(&log->table, sample->time, &task, sample->evsel->name);
		table__absent(&log->table);
		table__text(&log->table, sample->raw ? buf__text(&log->text) : NULL);
		table__absent(&log->table);
		table__absent(&log->table);
		return;
	}
	add_time(log, sample->time);
	buf__add_text(out, NO_DURATION);
	add_task(out, &task);
	add_invocation(log, sample->evsel->name);
	buf__add_char(out, '\n');
	add_chain(log, sample, false);
}

/* A table has no row for it; the session's warning gives the total. */
void trace_log__add_loss(struct trace_log *log, const struct record *record)
{
	if (log->format != TABLE_ALIGNED)
		return;
	add_time(log, record->time);
	buf__printf(&log->output->buf, NO_DURATION "LOST %" PRIu64 " events\n", record->lost.count);
}

void trace_log__end(struct trace_log *log)
{
	if (log->format != TABLE_ALIGNED)
		table__end(&log->table);
	buf__exit(&log->text);
}
