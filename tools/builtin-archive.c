// SPDX-License-Identifier: GPL-2.0-only
#include "tools/archive/writer.h"
#include "tools/builtin.h"
#include "util/cli/invocation.h"
#include "util/profile/hits.h"

#define KERNEL_FILES_CHOICES "auto|excerpt|full"

enum kernel_files {
	KERNEL_FILES_AUTO,
	KERNEL_FILES_EXCERPT,
	KERNEL_FILES_FULL,
};

struct archive_opts {
	bool keep_stacks;
	int kernel_files; /* enum kernel_files */
};

static const struct option archive_options[] = {
	OPT(BOOL, 0, "keep-stacks", struct archive_opts, keep_stacks, NULL,
	    "keep whole stack copies, which hold the environment and other data"),
	OPT(CHOICE, 0, "kernel-files", struct archive_opts, kernel_files, KERNEL_FILES_CHOICES,
	    "pack what the samples need of vmlinux and modules, or the whole files"),
	OPT_END(),
};

static int check_usage(struct invocation *inv)
{
	int err = invocation__reject(
		inv,
		{ true, FILTER_OPTIONS,
		  "to an archive, which holds every sample; record only what is to be passed on" },
		{ !inv->opts.symbol.inlines, "kernel-files", "with --no-inline" });

	if (err)
		return err;
	if (invocation__inputs(inv)->nr > 1)
		return diag__usage(inv->diag, "an archive holds one recording");
	return inv->output_path ? 0 : diag__usage(inv->diag, "name the archive with -o");
}

/* The two symbols differ for a return address that follows the padding before a function. */
static void add_symbol(void *symbols, const struct frame *frame)
{
	const struct site *site = frame->site;
	const struct symbol *shown = frame__symbol(frame);
	const struct symbol *covering =
		site->dso ? dso__find_symbol(site->dso, site->offset) : NULL;

	hash__intern(symbols, &shown, sizeof(shown), NULL);
	hash__intern(symbols, &covering, sizeof(covering), NULL);
}

/* Tracepoints and SPE records hold kernel addresses in fields of their own. */
static bool needs_all_symbols(const struct machine *machine)
{
	vec__for_each(evsel, &machine->input.evlist.events)
		if (evsel__has(*evsel, PERF_SAMPLE_RAW))
			return true;
	return machine->auxtrace;
}

/* Compiler profiles and data types are made from more of the DWARF than the lines. */
static bool needs_full_kernel(const struct machine *machine)
{
	vec__for_each(evsel, &machine->input.evlist.events)
		if (evsel__has(*evsel, PERF_SAMPLE_BRANCH_STACK) ||
		    evsel__has(*evsel, PERF_SAMPLE_ADDR))
			return true;
	return machine->auxtrace;
}

static int write_archive(struct invocation *inv, const struct archive_opts *opts)
{
	const struct machine *machine = session__machine(inv->session, 0);
	struct frames *frames = session__frames(inv->session);
	struct symbol_archive_content content = { .frames = frames,
						  .stack_usage = inv->opts.stack_usage };
	struct hash symbols __cleanup(hash__exit) = {};
	struct hits hits = {};
	int err;

	if (!input__has(&machine->input, INPUT_HAS_RECORDS))
		return diag__error(inv->diag, -EINVAL,
				   "'%s' is %s, which has its names already: pass it on as it is",
				   machine->input.name,
				   input__has(&machine->input, INPUT_HAS_SUMS) ? "a profile" :
										 "text");
	err = hits__collect(&hits, inv->session, true);
	vec__for_each(hit, &hits)
		if (hit->is_hit)
			vec__push(&content.dsos, hit->dso);
	if (!err) {
		frames__resolve(frames, session__pool(inv->session), DETAIL_SYMBOL);
		frames__for_each(frames, add_symbol, &symbols);
		content.symbols = needs_all_symbols(machine) ? NULL : &symbols;
		content.has_full_kernel = opts->kernel_files == KERNEL_FILES_AUTO ?
						  needs_full_kernel(machine) :
						  opts->kernel_files == KERNEL_FILES_FULL;
		err = symbol_archive__write(machine->dsos, &content, &inv->output,
					    inv->output_path);
	}
	vec__exit(&content.dsos);
	vec__exit(&hits);
	return err;
}

int cmd_archive(int argc, char **argv, struct diag *diag)
{
	struct archive_opts opts = {};
	const struct usage usage = { .synopsis = "perfx archive [options] [FILE] -o OUT",
				     .groups = { { archive_options, &opts } } };
	struct stack_usage stack_usage;
	struct invocation inv;
	int err = invocation__parse(&inv, &usage, argc, argv, diag);

	stack_usage__init(&stack_usage);
	inv.opts.keeps_bytes = true;
	inv.opts.stack_usage = opts.keep_stacks ? NULL : &stack_usage;
	err = err ?: check_usage(&inv);
	err = err ?: invocation__open(&inv, OUTPUT_BINARY | OUTPUT_PRIVATE);
	err = err ?: write_archive(&inv, &opts);
	err = invocation__finish(&inv, err);
	stack_usage__exit(&stack_usage);
	return err;
}
