// SPDX-License-Identifier: GPL-2.0-only
#include "tools/builtin.h"
#include "tools/list/list.h"
#include "util/base/text.h"
#include "util/cli/invocation.h"

struct list_command {
	int format;
	const char *output_path;
};

static const struct option options[] = {
	OPT(CHOICE, 0, "format", struct list_command, format, TABLE_FORMATS,
	    "how the table is written"),
	OPT(STRING, 'o', "output", struct list_command, output_path, "FILE",
	    "write the result here"),
	OPT_CALLBACK('q', "quiet", option__be_quiet, NULL, "show no warnings"),
	OPT_END(),
};

static int add_pattern(struct event_listing *listing, const char *pattern)
{
	size_t old_nr_rows = listing->nr_rows;

	if (probe_spec__has_prefix(pattern))
		return event_listing__add_probes(listing, pattern);
	if (text__starts_with(pattern, "syscall:"))
		event_listing__add_system_calls(listing, pattern + strlen("syscall:"));
	else
		event_listing__add_events(listing, pattern);
	if (listing->nr_rows > old_nr_rows)
		return 0;
	diag__warn(listing->diag, "no event on this machine matches '%s'", pattern);
	diag__hint(listing->diag, "functions are listed by 'kprobe:GLOB' and 'uprobe:PATH:GLOB'");
	return 0;
}

static int print_list(const struct list_command *command, const struct list *patterns,
		      struct diag *diag)
{
	struct event_listing listing = { .diag = diag };
	struct output output;
	int err = output__open(&output, command->output_path, 0, diag), table_err;

	if (err)
		return err;
	live_events__init(&listing.events, "/sys", diag);
	table__begin(&listing.table, &output, command->format);
	table__add_columns(&listing.table, "<name <kind <details");
	vec__for_each(pattern, patterns)
		err = err ?: add_pattern(&listing, *pattern);
	table_err = table__end(&listing.table);
	live_events__exit(&listing.events);
	return output__close(&output, err ?: table_err);
}

int cmd_list(int argc, char **argv, struct diag *diag)
{
	struct list patterns __cleanup(list__exit) = {};
	struct list_command command = {};
	const struct usage usage = { "perfx list [options] [PATTERN...]",
				     .groups = { { options, &command } } };
	int err = options__parse(&usage, argc, argv, &patterns, diag);

	if (!patterns.nr)
		list__add(&patterns, "");
	return err ?: print_list(&command, &patterns, diag);
}
