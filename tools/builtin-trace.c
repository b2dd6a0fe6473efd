// SPDX-License-Identifier: GPL-2.0-only
#include "tools/builtin.h"
#include "tools/trace/trace.h"
#include "util/cli/live-options.h"

struct command_line {
	struct trace_opts opts;
	struct live_options live;
	bool summary, with_summary, errno_summary;
	unsigned int max_stack;
};

static struct selection *get_selection(void *values)
{
	return &((struct command_line *)values)->opts.selection;
}

static int add_events(void *values, const char *value, bool negated, struct diag *diag)
{
	return selection__add_list(get_selection(values), value, diag);
}

static int add_filter(void *values, const char *value, bool negated, struct diag *diag)
{
	return selection__add_filter(get_selection(values), value, diag);
}

#define TRACE(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct command_line, member, argument, help)

static const struct option options[] = {
	OPT_CALLBACK('e', "event", add_events, "LIST", "system calls, tracepoints and probes"),
	OPT_CALLBACK(0, "expr", add_events, "LIST", NULL),
	OPT_CALLBACK(0, "filter", add_filter, "EXPRESSION",
		     "filter the last -e's events by their fields"),
	TRACE(TRISTATE, 0, "syscalls", opts.selection.all_syscalls, NULL,
	      "trace system calls beside the events of -e"),
	TRACE(DOUBLE, 0, "duration", opts.min_duration_ms, "MS", "only calls that take this long"),
	TRACE(BOOL, 'Z', "failure", opts.only_failures, NULL, "only calls that fail"),
	TRACE(U64, 0, "max-events", opts.max_events, "N", "stop after N events"),
	TRACE(BOOL, 's', "summary", summary, NULL, "print only a table of the system calls"),
	TRACE(BOOL, 'S', "with-summary", with_summary, NULL, "print that table after the events"),
	TRACE(BOOL, 0, "errno-summary", errno_summary, NULL, NULL),
	TRACE(CHOICE, 0, "summary-mode", opts.summary_mode, SUMMARY_MODES,
	      "one table for the whole target, or rows for each thread"),
	TRACE(BOOL, 'T', "time", opts.absolute_times, NULL, "print timestamps, not offsets"),
	TRACE(UINT, 0, "max-stack", max_stack, "N", "print at most N frames of a call chain"),
	OPT_UNSUPPORTED('F', "pf", "use -e page-faults/period=1/"),
	OPT_END(),
};

static const struct option input_options[] = {
	OPT(REPEATED, 'i', "input", struct invocation, opts.inputs, "FILE",
	    "read a recording, not a live target"),
	OPT_END(),
};

static int check_options(struct command_line *line, struct invocation *inv)
{
	struct trace_opts *opts = &line->opts;
	const struct live_options *live = &line->live;
	bool is_live = !inv->opts.inputs.nr,
	     has_chains = live->stacks || live->opts.call_graph.kind;

	opts->format = inv->format;
	opts->has_summary = line->summary || line->with_summary || line->errno_summary;
	opts->has_lines = !opts->has_summary || line->with_summary;
	opts->selection.is_live = is_live;
	if (opts->has_summary && !opts->selection.all_syscalls)
		opts->selection.all_syscalls = 1;
	if (opts->min_duration_ms < 0)
		return diag__usage(inv->diag, "option '--duration' must not be negative");
	if (!is_live && live->opts.command.nr)
		return diag__usage(inv->diag, "give either a recording (-i) or a command");
	if (has_chains && (!is_live || !opts->has_lines || opts->format != TABLE_ALIGNED))
		return diag__usage(inv->diag,
				   "-g and --call-graph do not apply to -i, -s, TSV or JSON");
	return invocation__reject(
		inv, { !is_live, LIVE_ONLY_OPTIONS, "to a recording" },
		{ !opts->has_summary, "summary-mode", "without -s or -S" },
		{ opts->has_summary, "no-syscalls", "to a summary of system calls" },
		{ !opts->has_lines || opts->format != TABLE_ALIGNED, "time|max-stack",
		  "to a table" },
		{ opts->format != TABLE_ALIGNED, "with-summary", "to TSV or JSON" },
		{ is_live && !has_chains, "max-stack", "without -g or --call-graph" },
		{ !selection__has_syscalls(&opts->selection), "duration|failure",
		  "without system calls" });
}

static int open_recording(struct command_line *line, struct invocation *inv)
{
	live_options__convert_to_filter(&line->live, &inv->opts.filter);
	return invocation__open_session(inv);
}

static int open_target(struct command_line *line, struct invocation *inv)
{
	const struct trace_opts *opts = &line->opts;
	struct live_options *live = &line->live;
	bool has_other_events = false;
	int err = live_options__check(live, "trace", inv->diag);

	err = err ?: selection__add_events(&opts->selection, &live->events, opts->has_lines);
	if (!err && !live->events.all.nr)
		err = diag__usage(inv->diag, "nothing to trace: --no-syscalls needs -e");
	vec__for_each(selector, &opts->selection.selectors)
		has_other_events |= selector->events.nr > 0;
	live->opts.switch_events = opts->has_summary;
	live->opts.omits_kernel_symbols = !has_other_events;
	return err ?: live_options__open_session(live, inv);
}

static int run_trace(struct command_line *line, struct invocation *inv)
{
	bool is_live = line->opts.selection.is_live;
	int err = selection__compile_filters(&line->opts.selection, inv->diag);

	inv->opts.max_stack = line->max_stack;
	err = err ?: is_live ? open_target(line, inv) : open_recording(line, inv);
	err = err ?: invocation__open_own_output(inv, OUTPUT_LOG);
	return err   ?:
		       trace__run(inv->session, is_live ? &line->live.source : NULL, &line->opts,
				  &inv->output);
}

int cmd_trace(int argc, char **argv, struct diag *diag)
{
	struct command_line line = {};
	struct invocation inv;
	const struct usage usage = {
		.synopsis = "perfx trace [options] [-i FILE | [--] COMMAND...]",
		.flags = USAGE_STOP_AT_OPERAND,
		.groups = { { options, &line },
			    { input_options, &inv },
			    { live_call_graph_options, &line.live },
			    { live_target_options, &line.live },
			    { invocation_format_options, &inv } },
		.operands = &line.live.opts.command,
		.unused = "dsos|symbols|itrace",
	};
	int err;

	live_options__init(&line.live, argc, argv, diag);
	err = invocation__parse(&inv, &usage, argc, argv, diag);
	err = err ?: check_options(&line, &inv);
	err = err ?: run_trace(&line, &inv);
	err = invocation__finish(&inv, err);
	live_options__exit(&line.live);
	selection__exit(&line.opts.selection);
	return err;
}
