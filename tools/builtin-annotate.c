// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "tools/annotate/annotate.h"
#include "tools/annotate/data-types.h"
#include "tools/builtin.h"
#include "util/cli/invocation.h"

struct command_line {
	struct annotate_opts opts;
	struct data_type_opts data_type;
	bool stdio;
};

static int set_data_type(void *values, const char *value, bool negated, struct diag *diag)
{
	struct data_type_opts *opts = &((struct command_line *)values)->data_type;

	opts->is_enabled = !negated;
	opts->name = value;
	return 0;
}

#define ANNOTATE(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct command_line, member, argument, help)

static const struct option options[] = {
	ANNOTATE(REPEATED, 's', "symbol", opts.names, "SYMBOL",
		 "a function to show, as an operand does"),
	ANNOTATE(DOUBLE, 0, "percent-limit", opts.percent_limit, "PERCENT",
		 "leave out colder functions"),
	ANNOTATE(BOOL, 0, "skip-missing", opts.skip_missing, NULL,
		 "pass over named functions that cannot be shown"),
	ANNOTATE(BOOL, 'n', "show-nr-samples", opts.listing.show_samples, NULL,
		 "show counts of samples"),
	ANNOTATE(BOOL, 0, "show-total-period", opts.listing.show_period, NULL,
		 "show sums of periods"),
	ANNOTATE(CHOICE, 0, "percent-type", opts.listing.percent_type, PERCENT_TYPES,
		 "what shares are of"),
	ANNOTATE(BOOL, 'l', "print-line", opts.hot_lines, NULL,
		 "list the hottest source lines first"),
	ANNOTATE(BOOL, 0, "source", opts.listing.source, NULL, "show source lines (the default)"),
	ANNOTATE(BOOL, 'P', "full-paths", opts.listing.full_paths, NULL,
		 "show the directories of sources"),
	ANNOTATE(STRING, 0, "prefix", opts.prefix, "DIR", "look for sources under this directory"),
	ANNOTATE(UINT, 0, "prefix-strip", opts.prefix_strip, "N",
		 "leading directories that --prefix replaces"),
	ANNOTATE(BOOL, 0, "asm-raw", opts.listing.raw_bytes, NULL,
		 "show the bytes of each instruction"),
	ANNOTATE(CHOICE, 'M', "disassembler-style", opts.syntax, ASM_SYNTAXES,
		 "how x86 is written"),
	OPT_CALLBACK(0, "data-type", set_data_type, "[=TYPE]",
		     "show types and their members, not code"),
	ANNOTATE(BOOL, 0, "skip-empty", data_type.skips_empty, NULL,
		 "leave out members that have no samples"),
	ANNOTATE(BOOL, 0, "stdio", stdio, NULL, "write straight to the terminal, with no pager"),
	OPT_UNSUPPORTED(0, "tui", "press 'a' on a function in 'perfx report'"),
	OPT_END(),
};

static int check_options(const struct annotate_opts *opts, struct invocation *inv)
{
	const struct listing_opts *listing = &opts->listing;
	bool is_text = inv->format == TABLE_ALIGNED;

	return invocation__reject(
		inv, { !is_text, "print-line|asm-raw|prefix|no-source", "to TSV or JSON" },
		{ !opts->prefix, "prefix-strip", "without --prefix" },
		{ is_text && listing->show_period, "show-nr-samples", "with --show-total-period" },
		{ is_text && (listing->show_period || listing->show_samples) && !opts->hot_lines,
		  "percent-type", "where no shares are shown" },
		{ !listing->source && !opts->hot_lines, "prefix|full-paths", "with --no-source" });
}

static int check_data_type_options(const struct command_line *line, struct invocation *inv)
{
	bool is_enabled = line->data_type.is_enabled;

	if (is_enabled && line->opts.names.nr)
		return diag__usage(
			inv->diag,
			"with --data-type, name a type as in --data-type=TYPE, and functions with --symbols");
	return invocation__reject(
		inv, { !is_enabled, "skip-empty", "without --data-type" },
		{ is_enabled,
		  "skip-missing|percent-type|print-line|source|no-source|full-paths|prefix|asm-raw|disassembler-style",
		  "to --data-type" });
}

static int print_data_types(struct command_line *line, struct invocation *inv)
{
	line->data_type.shows_samples = line->opts.listing.show_samples;
	line->data_type.shows_period = line->opts.listing.show_period;
	line->data_type.percent_limit = line->opts.percent_limit;
	line->data_type.format = inv->format;
	return data_types__print(&line->data_type, inv->session, &inv->output);
}

int cmd_annotate(int argc, char **argv, struct diag *diag)
{
	struct command_line line = { .opts.listing.source = true };
	struct annotate_opts *opts = &line.opts;
	struct invocation inv;
	const struct usage usage = {
		.synopsis = "perfx annotate [options] [SYMBOL...]",
		.groups = { { options, &line },
			    { invocation_format_options, &inv },
			    { invocation_weight_options, &inv } },
		.operands = &opts->names,
	};
	int err = invocation__parse(&inv, &usage, argc, argv, diag);

	err = err ?: check_options(opts, &inv) ?: check_data_type_options(&line, &inv);
	err = err ?: invocation__open(&inv, line.stdio ? OUTPUT_NO_PAGER : 0);
	if (err == -ENOENT && opts->names.nr && !access(opts->names.at[0], F_OK))
		diag__hint(diag, "operands are functions; -i names a recording");
	opts->format = inv.format;
	opts->source_paths = &inv.other_inputs;
	opts->listing.inlines = inv.opts.symbol.inlines;
	opts->listing.color = inv.output.color;
	if (!err)
		err = line.data_type.is_enabled ?
			      print_data_types(&line, &inv) :
			      annotate__print(opts, inv.session, &inv.output, diag);
	return invocation__finish(&inv, err);
}
