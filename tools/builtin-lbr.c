// SPDX-License-Identifier: GPL-2.0-only
#include <libiberty/libiberty.h>
#undef ARRAY_SIZE /* util/base has its own */

#include "tools/builtin.h"
#include "tools/lbr/lbr.h"
#include "util/base/text.h"

#define DEFAULT_NR_ROWS 10

/* A profile always has linkage names and inlined functions. */
#define NOT_FOR_PROFILES "inline|no-inline|demangle"
#define NOT_FOR_SPE \
	NOT_FOR_PROFILES "|itrace|no-itrace|unsymbolized-profile|up|" PGO_CONTEXT_OPTIONS

struct report_line {
	struct pgo_opts pgo;
	struct flow_view_opts view;
};

#define REPORT(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct report_line, member, argument, help)

static const struct option report_options[] = {
	REPORT(CHOICE, 0, "view", view.view, FLOW_VIEWS, "which table to print"),
	REPORT(UINT, 'n', "top", view.nr_rows, "N", "rows of each (default: 10; 0: all)"),
	REPORT(REPEATED, 0, "binary", pgo.binaries, "FILE",
	       "only this (default: all that were sampled)"),
	REPORT(REPEATED, 0, "debug-binary", pgo.debug_binaries, "FILE",
	       "where a binary's DWARF is"),
	OPT_END(),
};

static void protect_inputs(struct invocation *inv, const struct pgo_opts *opts)
{
	list__add_all(&inv->other_inputs, &opts->binaries);
	list__add_all(&inv->other_inputs, &opts->debug_binaries);
	list__add_all(&inv->other_inputs, &opts->unsymbolized);
	if (opts->dwp)
		list__add(&inv->other_inputs, opts->dwp);
}

/* Call targets__exit() whatever it returns. */
static int open_inputs(struct collection *collection, const struct pgo_opts *opts,
		       struct invocation *inv)
{
	int err = targets__init(&collection->targets, opts, inv->diag);

	protect_inputs(inv, opts);
	if (err || opts->unsymbolized.nr)
		return err;
	/* The session knows how a kernel was relocated, given its file. */
	vec__for_each(target, &collection->targets.list)
		if ((*target)->is_kernel && (*target)->file->type != ET_REL)
			list__add(&inv->opts.symbol.vmlinux, (*target)->file->path);
	return invocation__open_session(inv);
}

static int report(int argc, char **argv, struct diag *diag)
{
	struct report_line line = { .pgo.allows_missing_file = true,
				    .view.nr_rows = DEFAULT_NR_ROWS };
	struct collection collection = { .consumers = BIT(CONSUMER_PLAIN) };
	struct invocation inv;
	const struct usage usage = {
		.synopsis = "perfx lbr report [options] [FILE...]",
		.groups = { { report_options, &line }, { invocation_format_options, &inv } },
		.unused = "inline",
	};
	int err = invocation__parse(&inv, &usage, argc, argv, diag);

	if (!err && inv.format != TABLE_ALIGNED && !line.view.view)
		err = diag__usage(diag, "TSV and JSON hold one table: choose it with --view");
	line.view.format = inv.format;
	line.view.demangle = inv.opts.symbol.demangle;
	err = err ?: open_inputs(&collection, &line.pgo, &inv);
	err = err ?: collection__run(&collection, inv.session);
	err = err ?: collection__require_branches(&collection, diag);
	err = err ?: invocation__open_own_output(&inv, 0);
	err = err ?: flow_view__print(&collection, &line.view, &inv.output, diag);
	targets__exit(&collection.targets);
	return invocation__finish(&inv, err);
}

/* An unsymbolized profile is read with no session. */
static int collect_and_write(struct collection *collection, struct invocation *inv)
{
	struct pool *own_pool = inv->session ? NULL : pool__new(inv->opts.jobs);
	struct prefetcher prefetcher;
	int err = 0;

	prefetcher__init(&prefetcher, own_pool ?: session__pool(inv->session));
	if (collection->targets.opts->formats & (LLVM_FORMATS | BIT(PGO_GCOV)))
		collection->observer = &prefetcher.observer;
	if (inv->session)
		err = collection__run(collection, inv->session);
	else
		targets__at(&collection->targets, 0); /* loads its code */
	prefetcher__stop(&prefetcher);
	err = err ?: pgo_files__write(collection, &prefetcher, inv);
	collection->observer = NULL;
	prefetcher__exit(&prefetcher);
	pool__delete(own_pool);
	return err;
}

static bool is_profgen(char **argv)
{
	return !strcmp(text__basename(argv[0]), "llvm-profgen");
}

static int write_profiles(const char *synopsis, bool needs_spe, int argc, char **argv,
			  struct diag *diag)
{
	struct collection collection = { .needs_spe = needs_spe };
	struct pgo_opts opts = PGO_DEFAULTS;
	struct profgen_opts profgen = {};
	struct invocation inv;
	const struct usage usage = {
		.synopsis = synopsis,
		.flags = USAGE_ONE_DASH_LONG,
		.groups = { { pgo_input_options, &opts },
			    { pgo_options, &opts },
			    { is_profgen(argv) ? profgen_options : NULL, &profgen } },
		.unused = needs_spe ? NOT_FOR_SPE : NOT_FOR_PROFILES,
	};
	int err = invocation__parse(&inv, &usage, argc, argv, diag);

	inv.is_lenient = is_profgen(argv);
	err = err ?: profgen_opts__apply(&profgen, &inv);
	err = err ?: pgo_opts__finalize(&opts, &inv);
	collection.consumers = pgo_opts__consumers(&opts);
	err = err ?: open_inputs(&collection, &opts, &inv);
	err = err ?: collect_and_write(&collection, &inv);
	targets__exit(&collection.targets);
	return invocation__finish(&inv, err);
}

int cmd_lbr(int argc, char **argv, struct diag *diag)
{
	const char *synopsis =
		"perfx lbr [--binary FILE] [--format LIST] -o OUTPUT [options] [FILE...]\n"
		"       perfx lbr report [options] [FILE...]";
	const struct usage any = {
		.flags = USAGE_ONE_DASH_LONG,
		.groups = { { report_options }, { pgo_input_options }, { pgo_options } }
	};
	char **expanded = argv;
	int err;

	if (invocation__consume_view(&any, "report", argc, argv) >= 0)
		return report(argc - 1, argv + 1, diag);
	/* LLVM's tools replace @FILE by the arguments in that file. */
	if (is_profgen(argv))
		expandargv(&argc, &expanded);
	err = write_profiles(synopsis, false, argc, expanded, diag);
	if (expanded != argv)
		freeargv(expanded);
	return err;
}

int cmd_spe_profile(int argc, char **argv, struct diag *diag)
{
	const char *synopsis =
		"perfx spe profile [--binary FILE] [--format LIST] -o OUTPUT [options] [FILE...]";

	return write_profiles(synopsis, true, argc, argv, diag);
}
