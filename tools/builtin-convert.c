// SPDX-License-Identifier: GPL-2.0-only
/* perfx convert: picks a format among the plugins, and runs it. */
#include <stdio.h>

#include "plugins/host/host.h"
#include "plugins/host/registry.h"
#include "tools/builtin.h"

#define SYNOPSIS "perfx convert [--to FORMAT] [options] [FILE...]"

struct convert {
	const char *to;
	bool list;
	bool help;
	struct registry registry;
	const struct perfx_plugin *format;
};

static const struct option convert_options[] = {
	OPT(STRING, 0, "to", struct convert, to, "FORMAT",
	    "the format (default: by -o's extension)"),
	OPT(BOOL, 0, "list", struct convert, list, NULL, "list the formats"),
	OPT_END(),
};

static const struct option help_option[] = {
	OPT(BOOL, 'h', "help", struct convert, help, NULL, NULL),
	OPT_END(),
};

static const struct option profile_options[] = {
	OPT(TRISTATE, 0, "lost", struct perfx_session, lost, NULL,
	    "show lost samples as [lost] (the default for pprof)"),
	OPT(BOOL, 0, "off-cpu", struct perfx_session, profile_opts.off_cpu, NULL,
	    "count the time that threads waited"),
	OPT(BOOL, 0, "wall", struct perfx_session, profile_opts.wall, NULL,
	    "count the time that threads ran or waited"),
	OPT_END(),
};

static int reject_format(const struct convert *convert, const char *path, struct diag *diag)
{
	struct buf names __cleanup(buf__exit) = {};

	vec__for_each(plugin, &convert->registry.plugins)
		if ((*plugin)->kind == PERFX_FORMAT)
			buf__printf(&names, "%s%s", names.size ? ", " : "", (*plugin)->name);
	if (convert->to)
		diag__usage(diag, "unknown format '%s'", convert->to);
	else if (path)
		diag__usage(diag, "no format has the extension of '%s'", path);
	else
		diag__usage(diag, "no format was chosen");
	diag__hint(diag, "--to takes one of %s; --list shows their extensions for -o",
		   buf__text(&names));
	return -EUSAGE;
}

static int ignore_value(void *, const char *, bool, struct diag *)
{
	return 0;
}

/*
 * Returns the options of all formats that take a value, for the caller to free. They set nothing.
 */
static struct option *get_options_with_values(const struct registry *registry)
{
	VEC(struct option) options = {};

	vec__for_each(plugin, &registry->plugins) {
		if ((*plugin)->kind != PERFX_FORMAT)
			continue;
		for (const struct perfx_option *at = (*plugin)->options; at && at->type; at++)
			if (at->argument)
				vec__push(&options, (struct option)OPT_CALLBACK(
							    at->letter, at->name, ignore_value,
							    at->argument, NULL));
	}
	vec__push(&options, (struct option)OPT_END());
	return options.at;
}

/* The format decides which other options there are, so it takes a first look at them all. */
static int select_format(struct convert *convert, int argc, char **argv, struct diag *diag)
{
	struct option *format_options = get_options_with_values(&convert->registry);
	struct usage usage = {
		.flags = USAGE_SKIP_UNKNOWN,
		.groups = { { convert_options, convert },
			    { help_option, convert },
			    { format_options } },
	};
	int verbosity = diag->verbosity;
	struct invocation inv;
	int err = invocation__parse(&inv, &usage, argc, argv, diag);

	diag->verbosity = verbosity;
	if (convert->to)
		convert->format = registry__find(&convert->registry, PERFX_FORMAT, convert->to);
	else if (inv.output_path)
		convert->format = registry__format_of_path(&convert->registry, inv.output_path);
	if (!err && !convert->format && !convert->list && !convert->help)
		err = reject_format(convert, inv.output_path, diag);
	err = invocation__finish(&inv, err);
	free(format_options);
	return err;
}

static int list_formats(struct convert *convert, int argc, char **argv, struct diag *diag)
{
	struct list plugin_paths = {};
	struct invocation inv;
	struct usage usage = {
		.synopsis = SYNOPSIS,
		.groups = { { convert_options, convert },
			    { registry_options, &plugin_paths },
			    { invocation_format_options, &inv } },
	};
	int err = invocation__parse(&inv, &usage, argc, argv, diag);
	struct output output;
	struct table table;

	err = err   ?:
		      invocation__reject(
			      &inv,
			      { true, ALL_BUT("list|format|plugin|output|jobs|quiet|verbose|force"),
				"to --list" });
	if (!err && inv.opts.inputs.nr)
		err = diag__usage(diag, "--list reads no input");
	err = err ?: output__open(&output, inv.output_path, 0, diag);
	if (err)
		return invocation__finish(&inv, err);
	table__begin(&table, &output, inv.format);
	table__add_columns(&table, "<format <extensions <summary");
	vec__for_each(plugin, &convert->registry.plugins) {
		if ((*plugin)->kind != PERFX_FORMAT)
			continue;
		table__text(&table, (*plugin)->name);
		table__text(&table, (*plugin)->extensions);
		table__text(&table, (*plugin)->summary);
	}
	table__end(&table);
	return invocation__finish(&inv, output__close(&output, 0));
}

static void print_format_help(const struct perfx_plugin *format)
{
	struct perfx_session host;
	struct usage usage = { .groups = { host__init(&host, format) } };

	usage.synopsis = arena__printf(&host.arena, "perfx convert --to %s", format->name);
	putchar('\n');
	options__print_help(&usage);
	host__finish(&host, 0);
}

/* With no format, there is only --help to answer. */
static int run_format(struct convert *convert, int argc, char **argv, struct diag *diag)
{
	static const struct perfx_plugin no_format;
	const struct perfx_plugin *format = convert->format ?: &no_format;
	struct perfx_session host;
	struct usage usage = {
		.synopsis = SYNOPSIS,
		.groups = { { convert_options, convert },
			    host__init(&host, format),
			    { profile_options, &host },
			    { invocation_weight_options, &host.inv },
			    { registry_options, &host.plugin_paths } },
		.unused = host__unused_options(format),
	};
	int err;

	if (format->flags & PERFX_TABLES)
		usage.groups[5] = (struct option_group){ invocation_format_options, &host.inv };
	err = invocation__parse(&host.inv, &usage, argc, argv, diag);
	if (err == -EHELP && !convert->format)
		vec__for_each(plugin, &convert->registry.plugins)
			if ((*plugin)->kind == PERFX_FORMAT && (*plugin)->options)
				print_format_help(*plugin);
	return host__finish(&host, err ?: host__run(&host));
}

int cmd_convert(int argc, char **argv, struct diag *diag)
{
	struct convert convert = {};
	int err = registry__open(&convert.registry, argc, argv, diag);

	err = err ?: select_format(&convert, argc, argv, diag);
	err = err ?: (convert.list ? list_formats : run_format)(&convert, argc, argv, diag);
	registry__close(&convert.registry);
	return err;
}
