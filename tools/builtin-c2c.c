// SPDX-License-Identifier: GPL-2.0-only
#include "tools/builtin.h"
#include "tools/memory/lines.h"
#include "tools/memory/record.h"
#include "tools/spe/view.h"

struct command_line {
	struct lines_opts opts;
	int table; /* enum c2c_table */
	bool stdio, stats;
};

#define C2C(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct command_line, member, argument, help)

static const struct option options[] = {
	C2C(CHOICE, 0, "view", table, C2C_TABLES, "what to show (default: the first)"),
	C2C(BOOL, 0, "stats", stats, NULL, "the same as --view totals"),
	C2C(CHOICE, 'd', "display", opts.metric, LINE_METRICS, "which loads count as contention"),
	C2C(LIST, 'c', "coalesce", opts.coalesce, "KEYS",
	    "what tells accesses apart (default: iaddr)"),
	C2C(BOOL, 0, "double-cl", opts.is_double, NULL, "take aligned pairs of lines as one"),
	C2C(U64, 0, "cacheline-size", opts.cacheline_size, "BYTES", "default: 64"),
	C2C(BOOL, 0, "shared", opts.shared, NULL,
	    "all lines that several threads or CPUs accessed"),
	C2C(BOOL, 0, "show-all", opts.show_all, NULL,
	    "also lines with under 0.1% of the contention"),
	C2C(UINT, 'n', "top", opts.limit, "N", "show only the first N lines"),
	C2C(BOOL, 0, "source", opts.shows_source, NULL, "show source lines (the default)"),
	C2C(BOOL, 0, "stdio", stdio, NULL, "print text, even on a terminal"),
	OPT_UNSUPPORTED('N', "node-info",
			"the column nodes is always shown; --coalesce cpu has more"),
	OPT_UNSUPPORTED('g', "call-graph", "use 'perfx report --mem-mode' for call graphs"),
	OPT_UNSUPPORTED(0, "full-symbols", "symbols are never shortened"),
	OPT_END(),
};

static int show_lines(const struct cache_lines *lines, const struct command_line *line,
		      struct invocation *inv)
{
	enum c2c_table table = line->stats ? TABLE_OF_TOTALS : line->table;

	if (inv->output.is_terminal && !line->stdio && inv->format == TABLE_ALIGNED &&
	    table == TABLE_OF_ALL && cache_lines__browse(lines))
		return 0;
	spe_view__state_conditions(inv->session, &inv->output, inv->format, inv->diag);
	return cache_lines__print(lines, table, &inv->output, inv->format);
}

static int report(int argc, char **argv, struct diag *diag)
{
	struct command_line line = { .opts = { .cacheline_size = 64, .shows_source = true } };
	struct invocation inv;
	const struct usage usage = {
		.synopsis = "perfx c2c [report|record] [options] [FILE...]",
		.groups = { { options, &line }, { invocation_format_options, &inv } },
		.unused = "itrace|no-itrace|inline",
	};
	struct cache_lines lines = {};
	int err = invocation__parse(&inv, &usage, argc, argv, diag);

	inv.spe.ops = BIT(SPE_OP_LOAD) | BIT(SPE_OP_STORE);
	inv.spe.records_only = true;
	err = err   ?:
		      invocation__reject(&inv, { line.stats, "view", "with --stats" },
					 { line.stats || line.table == TABLE_OF_TOTALS,
					   "top|show-all", "to the totals" },
					 { line.opts.shared, "show-all", "with --shared" });
	err = err ?: cache_lines__init(&lines, &line.opts, diag);
	err = err ?: invocation__open(&inv, 0) ?: cache_lines__collect(&lines, inv.session);
	err = err ?: show_lines(&lines, &line, &inv);
	cache_lines__exit(&lines);
	return invocation__finish(&inv, err);
}

int cmd_c2c(int argc, char **argv, struct diag *diag)
{
	static const struct memory_command command = {
		report,
		{ options },
		"perfx c2c record [options] [--] [COMMAND...]",
		c2c_record_options
	};

	return memory_command__run(&command, argc, argv, diag);
}
