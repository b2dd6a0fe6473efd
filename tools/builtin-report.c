// SPDX-License-Identifier: GPL-2.0-only
#include "tools/builtin.h"
#include "tools/report/browser/browser.h"
#include "tools/report/dump.h"
#include "tools/report/report.h"
#include "tools/report/stats.h"
#include "util/base/duration.h"
#include "util/base/text.h"
#include "util/cli/header.h"
#include "util/cli/invocation.h"

#define TEXT_OPTIONS BASIC_OPTIONS "|format|stdio"

struct command_line {
	struct report_opts opts;
	bool stdio, header, header_only, stats, dump, inverted;
	unsigned int max_stack;
};

static int set_call_graph(void *values, const char *value, bool negated, struct diag *diag)
{
	struct command_line *line = values;

	return graph_opts__parse(&line->opts.graph, negated ? "none" : value ?: "", diag);
}

static int set_browser(void *values, const char *value, bool negated, struct diag *diag)
{
	((struct command_line *)values)->stdio = negated;
	return 0;
}

static int set_time_quantum(void *values, const char *value, bool negated, struct diag *diag)
{
	u64 *ns = &((struct command_line *)values)->opts.time_quantum_ns;

	if (duration__parse(value, ns) && *ns)
		return 0;
	return diag__usage(diag, "bad value '%s' for option '--time-quantum', such as 10ms", value);
}

#define REPORT(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct command_line, member, argument, help)

static const struct option options[] = {
	REPORT(LIST, 's', "sort", opts.sort, "KEYS", "what a row is (default: comm,dso,sym)"),
	REPORT(LIST, 'F', "fields", opts.fields, "KEYS",
	       "the columns, such as overhead,sample,sym"),
	REPORT(TRISTATE, 0, "children", opts.children, NULL, "add callees' cost to their callers"),
	OPT_CALLBACK('g', "call-graph", set_call_graph, "[STYLE]",
		     "graph|fractal|flat|folded|none, a threshold, caller|callee"),
	REPORT(BOOL, 'G', "inverted", inverted, NULL, "the same as -g caller"),
	REPORT(UINT, 0, "max-stack", max_stack, "N", "keep only the innermost N frames"),
	REPORT(BOOL, 'n', "show-nr-samples", opts.show_samples, NULL, "add a column of samples"),
	REPORT(BOOL, 0, "show-total-period", opts.show_period, NULL, "add a column of periods"),
	REPORT(BOOL, 0, "show-cpu-utilization", opts.show_modes, NULL,
	       "add kernel and user shares"),
	REPORT(DOUBLE, 0, "percent-limit", opts.percent_limit, "PERCENT", "hide smaller rows"),
	REPORT(CHOICE, 0, "percentage", opts.percentage, "absolute|relative",
	       "shares of all samples, or of those that the filters keep"),
	REPORT(TRISTATE, 0, "group", opts.group, NULL, "show events side by side"),
	REPORT(BOOL, 'H', "hierarchy", opts.hierarchy, NULL, "nest the rows by their keys"),
	REPORT(BOOL, 'U', "hide-unresolved", opts.hide_unresolved, NULL, "only named functions"),
	REPORT(STRING, 'p', "parent", opts.parent, "REGEX",
	       "sort by the first caller that matches"),
	REPORT(BOOL, 'x', "exclude-other", opts.exclude_other, NULL, "only samples with a parent"),
	OPT_CALLBACK(0, "time-quantum", set_time_quantum, "TIME",
		     "a slice of the time key (100ms)"),
	REPORT(TRISTATE, 'b', "branch-stack", opts.branch_stack, NULL,
	       "count branches, not samples"),
	REPORT(BOOL, 0, "mem-mode", opts.mem_mode, NULL, "weigh memory accesses by their latency"),
	REPORT(BOOL, 0, "off-cpu", opts.off_cpu, NULL, "count the time that threads waited"),
	REPORT(BOOL, 0, "wall", opts.wall, NULL, "count the time that they ran or waited"),
	REPORT(STRING, 't', "field-separator", opts.separator, "TEXT", "put this between columns"),
	REPORT(LIST, 'w', "column-widths", opts.widths, "LIST", "pad the columns to these widths"),
	REPORT(BOOL, 0, "stdio", stdio, NULL, "print text, even on a terminal"),
	OPT_CALLBACK(0, "tui", set_browser, NULL, "browse on a terminal (the default)"),
	REPORT(BOOL, 0, "header", header, NULL, "describe the recording first"),
	REPORT(BOOL, 0, "header-only", header_only, NULL, "only describe the recording"),
	REPORT(BOOL, 0, "stats", stats, NULL, "only count the records of each type"),
	REPORT(BOOL, 'D', "dump-raw-trace", dump, NULL, "print the raw records"),
	OPT_UNSUPPORTED(0, "symbol-filter", "--symbols takes names; in the browser, '/' searches"),
	OPT_UNSUPPORTED('T', "threads", "use --sort pid,tid"),
	OPT_UNSUPPORTED(0, "parallelism", "use --sort parallelism"),
	OPT_UNSUPPORTED(0, "mmaps", "use 'perfx script --show-mmap-events'"),
	OPT_UNSUPPORTED(0, "tasks", "use 'perfx script --show-task-events'"),
	OPT_UNSUPPORTED(0, "stdio-color", "color is used on a terminal, unless NO_COLOR is set"),
	OPT_END(),
};

/* The options that shape text ask for text. */
static bool needs_text(const struct command_line *line, const struct invocation *inv)
{
	return inv->output_path || line->header || line->opts.hierarchy || line->opts.separator ||
	       line->opts.graph.style == GRAPH_FLAT || line->opts.graph.style == GRAPH_FOLDED;
}

static int check_options(const struct command_line *line, struct invocation *inv)
{
	const struct graph_opts *graph = &line->opts.graph;
	bool is_table = inv->format != TABLE_ALIGNED;
	u64 width;

	vec__for_each(text, &line->opts.widths)
		if (!text__to_u64(*text, &width) || width > UINT16_MAX)
			return diag__usage(inv->diag, "bad width '%s' for option '-w'", *text);
	return invocation__reject(
		inv, { line->dump, ALL_BUT(TEXT_OPTIONS "|dump-raw-trace"), "to -D" },
		{ line->header_only, ALL_BUT(TEXT_OPTIONS "|itrace|header|header-only"),
		  "to --header-only" },
		{ line->stats, ALL_BUT(TEXT_OPTIONS "|itrace|header|stats"), "to --stats" },
		{ is_table,
		  "dump-raw-trace|header|header-only|hierarchy|group|field-separator|column-widths|"
		  "inverted|tui",
		  "to TSV or JSON" },
		{ is_table && graph->style != GRAPH_NONE, "call-graph",
		  "to TSV or JSON: 'perfx convert --to folded' has stacks" },
		{ graph->style == GRAPH_NONE || graph->order == ORDER_CALLEE, "inverted",
		  "with -g none or -g callee" },
		{ line->opts.mem_mode, "weight|latency", "with --mem-mode" },
		{ line->opts.separator, "column-widths", "with -t, which pads nothing" },
		{ needs_text(line, inv), "tui",
		  "with -o, -H, -t, --header, or flat or folded graphs" });
}

static int dump_inputs(struct invocation *inv)
{
	const struct list *inputs = invocation__inputs(inv);
	int err = invocation__open_own_output(inv, 0);

	vec__for_each(path, inputs)
		err = err ?: dump__print(*path, &inv->output, inv->diag);
	return err;
}

static int print_report(const struct command_line *line, struct invocation *inv)
{
	struct report report = { .opts = line->opts };
	bool browses = inv->output.is_terminal && !line->stdio && !needs_text(line, inv);
	int err;

	report.opts.format = inv->format;
	if (line->inverted)
		graph_opts__parse(&report.opts.graph, "caller", inv->diag);
	err = report__build(&report, inv->session);
	if (!err && inv->format != TABLE_ALIGNED)
		err = report__print_table(&report, &inv->output);
	else if (!err && !(browses && report__browse(&report)))
		err = report__print_text(&report, &inv->output);
	report__exit(&report);
	return err;
}

static int run(const struct command_line *line, struct invocation *inv)
{
	int err;

	if (line->dump)
		return dump_inputs(inv);
	inv->opts.max_stack = line->max_stack;
	err = invocation__open(inv, 0);
	if (err)
		return err;
	if (line->header || line->header_only)
		header__format_all(inv->session, &inv->output.buf);
	if (line->header_only)
		return 0;
	if (line->stats)
		return stats__print(inv->session, &inv->output, inv->format);
	return print_report(line, inv);
}

int cmd_report(int argc, char **argv, struct diag *diag)
{
	struct command_line line = { .opts.graph = GRAPH_OPTS_INIT };
	struct invocation inv;
	const struct usage usage = {
		.synopsis = "perfx report [options] [FILE...]",
		.groups = { { options, &line },
			    { invocation_format_options, &inv },
			    { invocation_weight_options, &inv } },
	};
	int err = invocation__parse(&inv, &usage, argc, argv, diag);

	err = err ?: check_options(&line, &inv);
	err = err ?: run(&line, &inv);
	return invocation__finish(&inv, err);
}
