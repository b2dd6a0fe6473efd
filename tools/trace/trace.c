// SPDX-License-Identifier: GPL-2.0-only
/*
 * A call is printed when it returns, with the time of its entry. To keep the lines in time order,
 * the newest call is announced as soon as anything else happens before it returns, and then gets a
 * second line. Options that choose calls by their outcome turn the announcements off.
 */
#include "tools/trace/trace.h"

#include <unistd.h>

#include "tools/trace/log.h"
#include "tools/trace/summary.h"
#include "util/base/clock.h"
#include "util/session/compact.h"

/* A live target's call is announced after this long, even if nothing else has happened. */
#define ANNOUNCEMENT_DELAY_NS (2 * NSEC_PER_SEC)
/* Ends the session early, and is no failure. */
#define LIMIT_REACHED (-ECANCELED)

struct event_filter {
	bool is_known;
	const struct field_filter *filter; /* NULL if the event is not selected */
};

struct trace {
	struct tool tool;
	const struct trace_opts *opts;
	struct session *session;
	bool is_live;
	s32 own_pid; /* of perfx, whose events are not shown; 0 if it cannot be among the targets */
	struct compactor compactor;
	VEC(struct event_filter) filters; /* by evsel->index */

	struct call_tracker calls;
	struct call_summary summary;
	struct trace_log log;
	u64 nr_events;
	bool has_newest_call; /* that has yet to be announced */
	s32 newest_tid;
	u64 announcement_due_ns; /* on the monotonic clock; 0 until a checkpoint sees the call */
};

static bool has_reached_limit(const struct trace *trace)
{
	return trace->opts->max_events && trace->nr_events >= trace->opts->max_events;
}

static void announce_newest_call(struct trace *trace)
{
	if (trace->has_newest_call)
		trace_log__announce_call(&trace->log,
					 call_tracker__find_call(&trace->calls, trace->newest_tid));
	trace->has_newest_call = false;
}

static void enter_call(struct call_tracker *tracker, struct call *call)
{
	struct trace *trace = container_of(tracker, struct trace, calls);
	const struct trace_opts *opts = trace->opts;

	announce_newest_call(trace);
	trace->has_newest_call = opts->format == TABLE_ALIGNED && !opts->min_duration_ms &&
				 !opts->only_failures && !call->type->filter->root;
	trace->newest_tid = call->task.tid;
	trace->announcement_due_ns = 0;
}

static bool keeps_call(const struct trace_opts *opts, const struct call *call)
{
	if (opts->only_failures && !(call->has_exit && syscalls__is_error(call->result)))
		return false;
	if (opts->min_duration_ms &&
	    (!call__has_duration(call) ||
	     (double)(call->exit_time - call->entry_time) < opts->min_duration_ms * NSEC_PER_MSEC))
		return false;
	return field_filter__keeps(call->type->filter, call__get_field, call);
}

static void finish_call(struct call_tracker *tracker, struct call *call, const struct sample *exit)
{
	struct trace *trace = container_of(tracker, struct trace, calls);

	if (call->task.tid == trace->newest_tid)
		trace->has_newest_call = false;
	if (has_reached_limit(trace) || !keeps_call(trace->opts, call))
		return;
	trace->nr_events++;
	if (trace->opts->has_summary)
		call_summary__add(&trace->summary, call);
	if (!trace->opts->has_lines)
		return;
	if (exit)
		announce_newest_call(trace);
	trace_log__add_call(&trace->log, call, exit);
}

static struct field_value get_sample_field(const void *sample, const char *name)
{
	const struct thread *thread = ((const struct sample *)sample)->thread;
	struct field_value value;
	struct task_snapshot task;

	if (!is_common_field(name))
		return sample__field(sample, name);
	task_snapshot__init(&task, sample);
	value = task_snapshot__get_field(&task, name);
	value.text = thread->comm;
	return value;
}

static void log_sample(struct trace *trace, const struct sample *sample)
{
	struct event_filter *entry;

	/* Text declares its events only as they come. */
	vec__extend(&trace->filters, sample->evsel->index + 1UL);
	entry = &trace->filters.at[sample->evsel->index];
	if (!entry->is_known)
		*entry = (struct event_filter){ true, selection__find_event(&trace->opts->selection,
									    sample->evsel) };
	if (!entry->filter || !field_filter__keeps(entry->filter, get_sample_field, sample))
		return;
	trace->nr_events++;
	announce_newest_call(trace);
	trace_log__add_sample(&trace->log, sample);
}

static int process_sample(struct tool *tool, struct worker *, const struct sample *sample)
{
	struct trace *trace = container_of(tool, struct trace, tool);

	if (trace->own_pid && sample->pid == trace->own_pid)
		return 0;
	if (!trace->log.base_time && !trace->opts->absolute_times)
		trace->log.base_time = sample->time;
	if (!call_tracker__process_sample(&trace->calls, sample) && trace->opts->has_lines)
		log_sample(trace, sample);
	return has_reached_limit(trace) ? LIMIT_REACHED : output__drain(trace->log.output);
}

static int process_record(struct tool *tool, struct worker *, const struct record *record)
{
	struct trace *trace = container_of(tool, struct trace, tool);
	bool logs_loss = record->type == PERF_RECORD_LOST && trace->opts->has_lines;

	if (record->type == PERF_RECORD_EXIT && record->task.tid != trace->newest_tid &&
	    call_tracker__find_call(&trace->calls, record->task.tid))
		announce_newest_call(trace);
	call_tracker__process_record(&trace->calls, record);
	if (logs_loss)
		trace_log__add_loss(&trace->log, record);
	return 0;
}

static int handle_checkpoint(struct tool *tool, struct machine *machine)
{
	struct trace *trace = container_of(tool, struct trace, tool);
	u64 now = clock__now_ns(CLOCK_MONOTONIC);

	if (trace->is_live) {
		trace->announcement_due_ns =
			trace->announcement_due_ns ?: now + ANNOUNCEMENT_DELAY_NS;
		if (now >= trace->announcement_due_ns)
			announce_newest_call(trace);
		compactor__run(&trace->compactor, trace->session, tool, machine);
	}
	return output__flush(trace->log.output);
}

static int reject_input(const struct input *input)
{
	diag__error(input->diag, -ENODATA, "'%s' has no entries and exits of system calls",
		    input->name);
	diag__hint(input->diag,
		   "record with -e 'raw_syscalls:*', and --switch-events for blocked time");
	return -ENODATA;
}

static int start_input(struct tool *tool, struct machine *machine)
{
	struct trace *trace = container_of(tool, struct trace, tool);
	const struct trace_opts *opts = trace->opts;
	const struct input *input = &machine->input;
	bool needs_calls =
		opts->has_summary || opts->min_duration_ms || opts->only_failures ||
		(opts->selection.selectors.nr && selection__has_syscalls(&opts->selection));

	trace->filters.nr = 0;
	trace->log.base_time = 0;
	trace->summary.has_switches = false;
	vec__for_each(evsel, &input->evlist.events)
		trace->summary.has_switches |= (*evsel)->attr.context_switch;
	if (!call_tracker__start_input(&trace->calls, input) && needs_calls &&
	    !input->diag->is_corrupt)
		return reject_input(input);
	if (trace->is_live || !input__has(input, INPUT_HAS_RECORDS))
		return 0;
	return selection__check_events(&opts->selection, &input->evlist, input->diag);
}

static int finish_input(struct tool *tool, struct machine *machine)
{
	struct trace *trace = container_of(tool, struct trace, tool);
	const struct input *input = &machine->input;
	u64 nr_lost = losses__of_events(&machine->losses, &input->evlist);

	call_tracker__finish_input(&trace->calls);
	/* The session ignores a small share, which is right only for sampled events. */
	if (nr_lost && (trace->opts->has_summary || trace->opts->format != TABLE_ALIGNED))
		diag__warn(input->diag, "the table is incomplete: %" PRIu64 " event%s lost",
			   nr_lost, nr_lost == 1 ? " was" : "s were");
	if (input__has(input, INPUT_HAS_RECORDS))
		return 0;
	return selection__check_events(&trace->opts->selection, &input->evlist, input->diag);
}

static unsigned int get_tool_flags(const struct session *session, const struct trace_opts *opts)
{
	for (size_t i = 0; i < session__nr_machines(session); i++)
		vec__for_each(evsel, &session__machine(session, i)->input.evlist.events)
			if (evsel__has(*evsel, PERF_SAMPLE_CALLCHAIN) && opts->has_lines &&
			    opts->format == TABLE_ALIGNED)
				return TOOL_STACKS | TOOL_SYMBOLS;
	return 0;
}

static int run_session(struct trace *trace, struct live_source *source)
{
	int err;

	if (source)
		live_source__start(source);
	if (trace->opts->has_lines)
		trace_log__begin(&trace->log);
	err = session__run(trace->session, &trace->tool);
	if (trace->opts->has_lines)
		trace_log__end(&trace->log);
	if (err == LIMIT_REACHED)
		return 0;
	return err ?: source ? live_source__get_error(source) : 0;
}

int trace__run(struct session *session, struct live_source *source, const struct trace_opts *opts,
	       struct output *output)
{
	const struct symbol_opts *symbol_opts = &session__opts(session)->symbol;
	struct trace trace = {
		.tool = { .flags = TOOL_UNBIASED | (source ? TOOL_LONG_RUNNING : 0) |
				   get_tool_flags(session, opts),
			  .start_input = start_input,
			  .finish_input = finish_input,
			  .checkpoint = handle_checkpoint,
			  .ordered_sample = process_sample,
			  .ordered_record = process_record },
		.opts = opts,
		.session = session,
		.is_live = source,
		.own_pid = source ? getpid() : 0,
		.calls = { &opts->selection, opts->has_lines ? enter_call : NULL, finish_call },
		.log = { output, opts->format,
			 .detail = symbol_opts->is_inline_set && symbol_opts->inlines ?
					   DETAIL_INLINES :
					   DETAIL_SYMBOL },
	};
	int err;

	call_summary__init(&trace.summary, opts->summary_mode == SUMMARY_THREAD);
	err = run_session(&trace, source);
	if (!err && opts->has_summary) {
		buf__add_text(&output->buf, opts->has_lines ? "\n" : "");
		err = call_summary__print(&trace.summary, output, opts->format);
	}
	call_summary__exit(&trace.summary);
	call_tracker__exit(&trace.calls);
	vec__exit(&trace.filters);
	return err;
}
