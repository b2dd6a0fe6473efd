// SPDX-License-Identifier: GPL-2.0-only
#include "tools/builtin.h"
#include "tools/script/script.h"
#include "util/cli/header.h"
#include "util/cli/invocation.h"

struct command_line {
	struct script_opts opts;
	bool header_only;
	unsigned int max_stack;
};

static int add_fields(void *values, const char *value, bool negated, struct diag *diag)
{
	struct command_line *line = values;

	return field_selection__parse(&line->opts.fields, value, diag);
}

#define SCRIPT(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct command_line, member, argument, help)
#define RECORDS(name, member, help) SCRIPT(BOOL, 0, name, opts.records.member, NULL, help)

static const struct option options[] = {
	OPT_CALLBACK('F', "fields", add_fields, "LIST",
		     "what to print, or with + and - what to add and drop"),
	SCRIPT(CHOICE, 0, "format", opts.format, SCRIPT_FORMATS, "perf's text, or JSON lines"),
	SCRIPT(BOOL, 0, "ns", opts.nanoseconds, NULL, "print times to the nanosecond"),
	SCRIPT(BOOL, 0, "reltime", opts.relative_time, NULL, "give times since the first line"),
	SCRIPT(BOOL, 0, "deltatime", opts.delta_time, NULL, "give times since the line before"),
	SCRIPT(BOOL, 'G', "hide-call-graph", opts.hide_call_graph, NULL, "print no stacks"),
	SCRIPT(UINT, 0, "max-stack", max_stack, "N", "print at most this many frames of a stack"),
	SCRIPT(BOOL, 0, "restore-callers", opts.restore_callers, NULL,
	       "add the caller that frame pointers skip, as report does"),
	SCRIPT(BOOL, 0, "full-source-path", opts.full_source_path, NULL,
	       "print full paths in the field srcline"),
	SCRIPT(BOOL, 0, "header", opts.header, NULL, "describe the recording first"),
	SCRIPT(BOOL, 0, "header-only", header_only, NULL, "only describe the recording"),
	RECORDS("show-task-events", task, "also print COMM, FORK and EXIT records"),
	RECORDS("show-mmap-events", mmap, "also print MMAP records"),
	RECORDS("show-switch-events", context_switch, "also print SWITCH records"),
	RECORDS("show-lost-events", lost, "also print LOST records"),
	RECORDS("show-cgroup-events", cgroup, "also print CGROUP records"),
	RECORDS("show-namespace-events", namespaces, "also print NAMESPACES records"),
	OPT_UNSUPPORTED('s', "script", "read the lines of --format json in your script"),
	OPT_UNSUPPORTED('D', "dump-raw-trace", "use 'perfx report -D'"),
	OPT_END(),
};

static int check_options(const struct command_line *line, struct invocation *inv)
{
	const struct script_opts *opts = &line->opts;

	return invocation__reject(inv,
				  { line->header_only,
				    ALL_BUT(BASIC_OPTIONS "|format|itrace|header|header-only"),
				    "to --header-only" },
				  { opts->format == SCRIPT_JSON, "header|header-only", "to JSON" },
				  { opts->relative_time, "deltatime", "with --reltime" },
				  { opts->hide_call_graph, "max-stack|restore-callers", "with -G" },
				  { !field_selection__adds(&opts->fields, SHOW_SRCLINE),
				    "full-source-path", "without -F +srcline" });
}

static int run(const struct command_line *line, struct invocation *inv)
{
	int err;

	inv->opts.max_stack = line->max_stack;
	err = invocation__open(inv, 0);
	if (err || !line->header_only)
		return err ?: script__run(inv->session, &line->opts, &inv->output);
	header__format_all(inv->session, &inv->output.buf);
	return 0;
}

int cmd_script(int argc, char **argv, struct diag *diag)
{
	struct command_line line = {};
	struct invocation inv;
	const struct usage usage = {
		.synopsis = "perfx script [options] [FILE...]",
		.groups = { { options, &line } },
	};
	int err = invocation__parse(&inv, &usage, argc, argv, diag);

	err = err ?: check_options(&line, &inv);
	err = err ?: run(&line, &inv);
	return invocation__finish(&inv, err);
}
