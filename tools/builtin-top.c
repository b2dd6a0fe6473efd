// SPDX-License-Identifier: GPL-2.0-only
#include "tools/builtin.h"
#include "tools/top/top.h"
#include "util/cli/live-options.h"
#include "util/pmu/parse-events.h"

#define DEFAULT_KEYS	 "dso,sym"
#define MIN_INTERVAL_SEC 0.1
#define MAX_INTERVAL_SEC 86400

struct command_line {
	struct top_opts opts;
	struct live_options live;
	double interval_sec;
	unsigned int max_stack;
};

#define TOP(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct command_line, member, argument, help)

static const struct option options[] = {
	TOP(DOUBLE, 'd', "delay", interval_sec, "SECONDS",
	    "the time between displays (default: 2)"),
	TOP(UINT, 'E', "entries", opts.max_rows, "N", "show at most N rows"),
	TOP(BOOL, 'z', "zero", opts.zeroes, NULL, "forget the samples after each display"),
	TOP(LIST, 's', "sort", opts.report.sort, "KEYS",
	    "what a row is (default: " DEFAULT_KEYS ")"),
	TOP(TRISTATE, 0, "children", opts.report.children, NULL,
	    "add callees' cost to their callers"),
	TOP(UINT, 0, "max-stack", max_stack, "N", "keep only the innermost N frames"),
	TOP(BOOL, 'n', "show-nr-samples", opts.report.show_samples, NULL,
	    "add a column of samples"),
	TOP(BOOL, 0, "show-total-period", opts.report.show_period, NULL, "add a column of periods"),
	TOP(DOUBLE, 0, "percent-limit", opts.report.percent_limit, "PERCENT", "hide smaller rows"),
	TOP(CHOICE, 0, "percentage", opts.report.percentage, "absolute|relative",
	    "shares of all samples, or of those that the filters keep"),
	TOP(BOOL, 'K', "hide_kernel_symbols", live.opts.only_user, NULL, NULL),
	TOP(BOOL, 'U', "hide_user_symbols", live.opts.only_kernel, NULL, NULL),
	TOP(BOOL, 0, "stdio", opts.stdio, NULL, "print text, even on a terminal"),
	OPT_UNSUPPORTED('D', "dump-symtab", "'perfx buildid-list' shows the files of a recording"),
	OPT_END(),
};

/* A list that starts with '+' adds to the default. */
static void apply_default_keys(struct list *keys)
{
	struct list all = {};

	if (keys->nr && keys->at[0][0] != '+')
		return;
	list__add_split(&all, DEFAULT_KEYS);
	list__add_all(&all, keys);
	list__exit(keys);
	*keys = all;
}

static int finalize_options(struct command_line *line, struct invocation *inv)
{
	struct live_options *live = &line->live;
	int err = live_options__check(live, "sample", inv->diag);

	if (err)
		return err;
	if (line->interval_sec < MIN_INTERVAL_SEC || line->interval_sec > MAX_INTERVAL_SEC)
		return diag__usage(inv->diag, "option '--delay' must be from %g to %d seconds",
				   MIN_INTERVAL_SEC, MAX_INTERVAL_SEC);
	line->opts.interval_ns = (u64)(line->interval_sec * NSEC_PER_SEC);
	line->opts.stdio |= inv->output_path != NULL;
	inv->opts.max_stack = line->max_stack;
	apply_default_keys(&line->opts.report.sort);
	if (!live->events.all.nr)
		err = live_events__parse(&live->events, "cycles:P");
	/* Any sort key may need it, and it costs the target nothing. */
	live->opts.sample_cpu = true;
	return err   ?:
		       invocation__reject(inv, { !live->opts.call_graph.kind, "children|max-stack",
						 "without -g or --call-graph" });
}

static int run_top(struct command_line *line, struct invocation *inv)
{
	int err = live_options__open_session(&line->live, inv);

	err = err   ?:
		      invocation__open_own_output(inv,
						  inv->output_path ? OUTPUT_LOG : OUTPUT_NO_PAGER);
	return err ?: top__run(inv->session, &line->live.source, &line->opts, &inv->output);
}

int cmd_top(int argc, char **argv, struct diag *diag)
{
	struct command_line line = { .opts.report.graph = GRAPH_OPTS_INIT, .interval_sec = 2 };
	struct invocation inv;
	const struct usage usage = {
		.synopsis = "perfx top [options] [[--] COMMAND...]",
		.flags = USAGE_STOP_AT_OPERAND,
		.groups = { { options, &line },
			    { live_target_options, &line.live },
			    { live_event_options, &line.live },
			    { live_call_graph_options, &line.live } },
		.operands = &line.live.opts.command,
		.unused = "input|time|itrace",
	};
	int err;

	live_options__init(&line.live, argc, argv, diag);
	err = invocation__parse(&inv, &usage, argc, argv, diag);
	err = err ?: finalize_options(&line, &inv);
	err = err ?: run_top(&line, &inv);
	err = invocation__finish(&inv, err);
	live_options__exit(&line.live);
	return err;
}
