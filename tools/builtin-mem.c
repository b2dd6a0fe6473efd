// SPDX-License-Identifier: GPL-2.0-only
#include "tools/builtin.h"
#include "tools/memory/mem-report.h"
#include "tools/memory/record.h"
#include "tools/spe/view.h"

#define MEM_COLUMNS "overhead,samples,share,mean_lat,p50,p90,p99,max"

struct command_line {
	u64 ops; /* first, for option__set_access_types() */
	bool stdio, type_profile;
};

static const struct option options[] = {
	OPT_CALLBACK('t', "type", option__set_access_types, "LIST", "show only: load, store"),
	OPT(BOOL, 'T', "type-profile", struct command_line, type_profile, NULL,
	    "a row for each data type and member"),
	OPT(BOOL, 0, "stdio", struct command_line, stdio, NULL, "print text, even on a terminal"),
	OPT_UNSUPPORTED('D', "dump-raw-samples", "use 'perfx script -F +addr,+weight,+data_src'"),
	OPT_END(),
};

static void apply_defaults(struct access_view_opts *opts, const struct command_line *line)
{
	if (!opts->keys.nr)
		list__add_split(&opts->keys, opts->shared	? SHARED_KEYS :
					     line->type_profile ? "level" :
								  MEM_KEYS);
	if (line->type_profile)
		list__add_split(&opts->keys, "type,typeoff");
	if (!opts->columns.nr)
		list__add_split(&opts->columns, opts->shared ? SHARED_COLUMNS : MEM_COLUMNS);
}

static int print_view(struct access_view *view, struct invocation *inv, bool is_summary)
{
	struct output *output = &inv->output;

	spe_view__state_conditions(inv->session, output, inv->format, inv->diag);
	if (inv->format == TABLE_ALIGNED) {
		buf__add_text(&output->buf, "# ");
		mem_report__format_totals(view, &output->buf);
		buf__add_char(&output->buf, '\n');
	}
	return is_summary && inv->format == TABLE_ALIGNED ?
		       mem_report__print_summary(view, output) :
		       access_view__print(view, output, inv->format);
}

static int report(int argc, char **argv, struct diag *diag)
{
	struct access_view_opts opts = ACCESS_VIEW_OPTS_INIT;
	struct command_line line = {};
	struct invocation inv;
	const struct usage usage = {
		.synopsis = "perfx mem [report|record] [options] [FILE...]",
		.groups = { { options, &line },
			    { access_view_options, &opts },
			    { invocation_format_options, &inv } },
		.unused = "itrace|no-itrace|inline",
	};
	struct access_view view = {};
	int err = invocation__parse(&inv, &usage, argc, argv, diag);
	bool is_summary = !opts.keys.nr && !opts.shared && !line.type_profile;

	apply_defaults(&opts, &line);
	view.measure = (struct measure_opts){ .only_accesses = true, .ops = line.ops };
	inv.spe.ops = BIT(SPE_OP_LOAD) | BIT(SPE_OP_STORE);
	err = err ?: access_view__init(&view, &opts, diag) ?: access_view__check_sizes(&view, &inv);
	inv.spe.records_only = !view.keys.needs_extras;
	err = err ?: invocation__open(&inv, 0) ?: access_view__collect(&view, inv.session);
	if (!err && !(inv.output.is_terminal && !line.stdio && inv.format == TABLE_ALIGNED &&
		      mem_report__browse(&view)))
		err = print_view(&view, &inv, is_summary);
	access_view__exit(&view);
	return invocation__finish(&inv, err);
}

int cmd_mem(int argc, char **argv, struct diag *diag)
{
	static const struct memory_command command = {
		report,
		{ options, access_view_options },
		"perfx mem record [options] [--] [COMMAND...]",
		mem_record_options,
	};

	return memory_command__run(&command, argc, argv, diag);
}
