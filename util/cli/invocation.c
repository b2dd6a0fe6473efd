// SPDX-License-Identifier: GPL-2.0-only
#include "util/cli/invocation.h"
#include "util/diagnostics/summary.h"

#include <sys/stat.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/cli/overwrite.h"

int option__be_quiet(void *values, const char *value, bool negated, struct diag *diag)
{
	diag->verbosity = negated ? 0 : -1;
	return 0;
}

static int be_verbose(void *values, const char *value, bool negated, struct diag *diag)
{
	diag->verbosity = negated ? 0 : max(diag->verbosity, 0) + 1;
	return 0;
}

static int set_inlines(void *values, const char *value, bool negated, struct diag *diag)
{
	struct invocation *inv = values;

	inv->opts.symbol.inlines = !negated;
	inv->opts.symbol.is_inline_set = true;
	return 0;
}

static int set_itrace(void *values, const char *value, bool negated, struct diag *diag)
{
	struct invocation *inv = values;

	inv->spe.skip = negated;
	return negated ? 0 : spe_opts__set_itrace(&inv->spe, value, diag);
}

#define SHARED(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct invocation, member, argument, help)

const struct option invocation_format_options[] = {
	SHARED(CHOICE, 0, "format", format, TABLE_FORMATS, "how tables are written"),
	OPT_END(),
};

static const struct option shared_options[] = {
	SHARED(REPEATED, 'i', "input", opts.inputs, "FILE", "a recording; - is standard input"),
	SHARED(STRING, 'o', "output", output_path, "FILE", "write the result here"),
	SHARED(UINT, 'j', "jobs", opts.jobs, "N", "threads to use (default: one for each CPU)"),
	OPT_CALLBACK('q', "quiet", option__be_quiet, NULL, "show no warnings"),
	OPT_CALLBACK('v', "verbose", be_verbose, NULL, "list every binary and what was skipped"),
	SHARED(BOOL, 'f', "force", force, NULL,
	       "as in perf; another user's file is never rejected"),

	SHARED(LIST, 'e', "event", opts.filter.events, "LIST", "only these events"),
	SHARED(LIST, 'c', "comms", opts.filter.comms, "LIST", "only threads with these names"),
	SHARED(LIST, 0, "pid", opts.filter.pids, "LIST", "only these processes"),
	SHARED(LIST, 0, "tid", opts.filter.tids, "LIST", "only these threads"),
	SHARED(STRING, 'C', "cpu", opts.filter.cpus, "LIST", "only these CPUs, such as 0,2-5"),
	SHARED(LIST, 'd', "dsos", opts.filter.dsos, "LIST", "only samples in these binaries"),
	SHARED(LIST, 'S', "symbols", opts.filter.symbols, "LIST",
	       "only samples in these functions"),
	SHARED(STRING, 0, "time", opts.filter.time, "RANGES",
	       "only START,STOP (seconds), or 0%-10%"),
	OPT_CALLBACK(0, "itrace", set_itrace, "[=LETTERS]",
		     "make perf's events of Arm SPE records"),

	SHARED(REPEATED, 'k', "vmlinux", opts.symbol.vmlinux, "FILE", "the kernel's ELF file"),
	SHARED(REPEATED, 0, "kallsyms", opts.symbol.kallsyms, "FILE", "a copy of /proc/kallsyms"),
	SHARED(REPEATED, 0, "kernel-build", opts.symbol.kernel_builds, "DIR",
	       "a tree with vmlinux and modules"),
	SHARED(STRING, 0, "guestvmlinux", opts.symbol.guest_vmlinux, "FILE",
	       "a guest kernel's ELF file"),
	SHARED(STRING, 0, "guestkallsyms", opts.symbol.guest_kallsyms, "FILE",
	       "a guest's /proc/kallsyms"),
	SHARED(STRING, 0, "symfs", opts.symbol.symfs, "DIR",
	       "look for binaries under this root, or in this archive"),
	SHARED(REPEATED, 0, "debug-dir", opts.symbol.debug_dirs, "DIR",
	       "also search DIR for binaries and debug files"),
	SHARED(BOOL, 0, "debuginfod", opts.symbol.debuginfod, NULL,
	       "fetch missing files from $DEBUGINFOD_URLS"),
	SHARED(BOOL, 0, "last-jit-name", opts.symbol.last_jit_name, NULL,
	       "where a perf map has several names, take the last"),
	OPT_CALLBACK(0, "inline", set_inlines, NULL,
		     "show inlined functions; --no-inline hides them"),
	SHARED(BOOL, 0, "demangle", opts.symbol.demangle, NULL, "demangle names (the default)"),
	OPT_END(),
};

const struct option invocation_weight_options[] = {
	SHARED(STRING, 0, "weight", opts.weight.name, "FIELD",
	       "sum a tracepoint's field, or weight, samples or period"),
	SHARED(BOOL, 0, "latency", opts.weight.latency, NULL,
	       "divide each sample by the number of running threads"),
	OPT_END(),
};

static struct usage with_shared_options(struct usage usage, struct invocation *inv)
{
	size_t nr_groups = 0;

	while (usage.groups[nr_groups].options)
		nr_groups++;
	usage.groups[nr_groups] = (struct option_group){ shared_options, inv };
	return usage;
}

int invocation__parse(struct invocation *inv, const struct usage *usage, int argc, char **argv,
		      struct diag *diag)
{
	*inv = (struct invocation){
		.opts.symbol = { .demangle = true, .inlines = true },
		.diag = diag,
		.usage = with_shared_options(*usage, inv),
	};
	inv->usage.uses = &inv->uses;
	return options__parse(&inv->usage, argc, argv, usage->operands ?: &inv->opts.inputs, diag);
}

int invocation__consume_view(const struct usage *usage, const char *views, int argc, char **argv)
{
	const struct usage full_usage = with_shared_options(*usage, NULL);

	return options__consume_word(&full_usage, views, argc, argv);
}

int invocation__reject_any(struct invocation *inv, const struct option_conflict *conflicts)
{
	vec__for_each(use, &inv->uses) {
		const struct option_conflict *at = conflicts;

		while (at->options && !(at->holds && option_use__is_among(use, at->options)))
			at++;
		if (!at->options)
			continue;
		if (!inv->is_lenient)
			return diag__usage(inv->diag, "option '%s' does not apply %s",
					   use->spelling, at->where);
		diag__warn(inv->diag, "option '%s' does not apply %s", use->spelling, at->where);
	}
	return 0;
}

int invocation__open_output(struct invocation *inv, struct output *output, const char *path,
			    unsigned int flags)
{
	return invocation__check_overwrite(inv, path) ?:
							output__open(output, path, flags, inv->diag);
}

const char *invocation__get_default_input(void)
{
	struct stat status;

	return !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode) ? "-" : "perf.data";
}

const struct list *invocation__inputs(struct invocation *inv)
{
	if (!inv->opts.inputs.nr)
		list__add(&inv->opts.inputs, invocation__get_default_input());
	return &inv->opts.inputs;
}

int invocation__open_session(struct invocation *inv)
{
	invocation__inputs(inv);
	inv->opts.auxtrace = spe_opts__get_decoder(&inv->spe);
	return session__open(&inv->session, &inv->opts, inv->diag);
}

int invocation__open_own_output(struct invocation *inv, unsigned int flags)
{
	int err = invocation__open_output(inv, &inv->output, inv->output_path, flags);

	inv->has_output = !err;
	return err;
}

int invocation__open(struct invocation *inv, unsigned int output_flags)
{
	return invocation__open_session(inv) ?: invocation__open_own_output(inv, output_flags);
}

int invocation__finish(struct invocation *inv, int err)
{
	/* Binaries, JIT maps and source files are found only after the output is open. */
	if (inv->has_output && err >= 0)
		err = invocation__check_overwrite(inv, inv->output_path) ?: err;
	if (inv->has_output)
		err = output__close(&inv->output, err);
	if (inv->session && err >= 0)
		session__summarize(inv->session);
	session__close(inv->session);
	options__release(&inv->usage);
	list__exit(&inv->other_inputs);
	vec__exit(&inv->uses);
	return err;
}
