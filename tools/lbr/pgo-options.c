// SPDX-License-Identifier: GPL-2.0-only
#include "tools/lbr/lbr.h"

#include "util/base/text.h"

static int add_formats(void *values, const char *value, bool negated, struct diag *diag)
{
	struct pgo_opts *opts = values;
	struct list words __cleanup(list__exit) = {};
	int format, err = 0;

	list__add_split(&words, value);
	vec__for_each(word, &words) {
		if (text__to_choice(PGO_FORMATS, *word, &format))
			opts->formats |= BIT(format);
		else
			err = diag__usage(diag, "unknown format '%s', which is none of %s", *word,
					  PGO_FORMATS);
	}
	return err;
}

#define PGO(type, name, member, argument, help) \
	OPT(type, 0, name, struct pgo_opts, member, argument, help)

const struct option pgo_input_options[] = {
	PGO(REPEATED, "perfdata", recordings, "FILE", "a recording, as with -i"),
	PGO(REPEATED, "perfscript", recordings, "FILE", "a recording as perf script text"),
	PGO(REPEATED, "unsymbolized-profile", unsymbolized, "FILE",
	    "take counts from an unsymbolized profile"),
	PGO(REPEATED, "pd", recordings, "FILE", NULL),
	PGO(REPEATED, "ps", recordings, "FILE", NULL),
	PGO(REPEATED, "up", unsymbolized, "FILE", NULL),
	OPT_END(),
};

const struct option pgo_options[] = {
	PGO(REPEATED, "binary", binaries, "FILE", "profile this (default: all that were sampled)"),
	PGO(REPEATED, "debug-binary", debug_binaries, "FILE", "where a binary's DWARF is"),
	PGO(STRING, "dwp", dwp, "FILE", "the package of its split DWARF (default: BINARY.dwp)"),
	PGO(BOOL, "kernel", kernel, NULL, "the first binary is the kernel"),
	OPT_CALLBACK(0, "format", add_formats, "LIST", PGO_FORMATS),
	PGO(BOOL, "skip-symbolization", skip_symbolization, NULL, "write an unsymbolized profile"),
	PGO(BOOL, "use-offset", use_offset, NULL,
	    "unsymbolized: count from the code (the default)"),
	PGO(BOOL, "use-first-loadable-segment-as-base", first_segment_as_base, NULL,
	    "unsymbolized: count from the first segment"),

	PGO(CHOICE, "gcov-version", gcov_version, GCOV_VERSIONS,
	    "gcov: 2 for GCC 12 to 15, 3 for GCC 16 (default: the binary's compiler)"),
	PGO(BOOL, "use-md5", use_md5, NULL, "extbinary: write names as hashes"),
	PGO(BOOL, "populate-profile-symbol-list", symbol_list, NULL,
	    "extbinary: list all functions"),
	PGO(BOOL, "fill-zero-for-all-funcs", fill_zero, NULL, "give unsampled functions zeros"),
	PGO(BOOL, "use-dwarf-correlation", dwarf_correlation, NULL, "use lines, not pseudo probes"),
	PGO(TRISTATE, "load-function-from-symbol", symbol_functions, NULL,
	    "with probes, use symbols where DWARF is missing (the default)"),
	PGO(BOOL, "update-total-samples", update_totals, NULL,
	    "make totals the sums of their lines"),
	PGO(BOOL, "trim-cold-profile", trim_cold, NULL, "drop cold functions and contexts"),
	PGO(INT, "profile-summary-hot-count", hot_count, "N", "the minimum hot count"),
	PGO(INT, "profile-summary-cold-count", cold_count, "N", "the maximum cold count"),

	PGO(BOOL, "ignore-stack-samples", ignore_stacks, NULL, "make no contexts from call chains"),
	PGO(BOOL, "infer-missing-frames", infer_tail_calls, NULL,
	    "restore the frames of tail calls (the default)"),
	PGO(UINT, "max-search-depth", max_tail_calls, "N",
	    "restore at most N consecutive tail calls"),
	PGO(INT, "compress-recursion", max_recursion, "N",
	    "fold repeats of up to N frames (-1: any)"),
	PGO(INT, "csprof-max-context-depth", max_depth, "N", "keep the innermost N callers"),
	PGO(INT, "csprof-max-unsymbolized-context-depth", max_unsymbolized_depth, "N",
	    "keep N callers before inlined calls are added"),
	PGO(TRISTATE, "csprof-merge-cold-context", merge_cold, NULL,
	    "shorten cold contexts (default: if not pre-inlining)"),
	PGO(UINT, "csprof-max-cold-context-depth", cold_depth, "N",
	    "shorten cold contexts to N frames (default: 1)"),
	PGO(BOOL, "gen-cs-nested-profile", nest, NULL, "nest contexts in callers (the default)"),
	PGO(BOOL, "generate-merged-base-profiles", merged_bases, NULL,
	    "add contexts to base profiles too"),

	PGO(BOOL, "csspgo-preinliner", preinline, NULL, "decide on inlining (the default)"),
	PGO(BOOL, "use-context-cost-for-preinliner", context_cost, NULL,
	    "size code by bytes (the default), not by lines"),
	PGO(BOOL, "csspgo-replay-preinline", replay_inlining, NULL,
	    "inline what was inlined before"),
	PGO(UINT, "csspgo-preinliner-multiplier-for-previous-inlining", reinline_factor, "N",
	    "allow N times the size if inlined before (default: 100)"),
	PGO(UINT, "sample-profile-hot-inline-threshold", hot_inline_size, "N",
	    "the size limit at a hot call (default: 1500)"),
	PGO(UINT, "sample-profile-cold-inline-threshold", cold_inline_size, "N",
	    "the size limit at a cold call (default: 0)"),
	PGO(UINT, "sample-profile-inline-growth-limit", growth_limit, "N",
	    "a function may grow N times (default: 12)"),
	PGO(UINT, "sample-profile-inline-limit-min", min_size_limit, "N",
	    "a function may always grow to N bytes (default: 100)"),
	PGO(UINT, "sample-profile-inline-limit-max", max_size_limit, "N",
	    "no function grows past N bytes (default: 50000)"),
	OPT_END(),
};

static int reject_for_formats(const struct pgo_opts *opts, struct invocation *inv)
{
	bool has_llvm = opts->formats & LLVM_FORMATS;
	bool has_raw = opts->formats & BIT(PGO_UNSYMBOLIZED);
	const char *where = "to the formats that are written";

	return invocation__reject(
		inv,
		{ !(opts->formats & BIT(PGO_EXTBINARY)), "use-md5|populate-profile-symbol-list",
		  "to any format but extbinary" },
		{ !(opts->formats & BIT(PGO_GCOV)), "gcov-version", "to any format but gcov" },
		{ !has_raw && !opts->unsymbolized.nr,
		  "use-offset|use-first-loadable-segment-as-base",
		  "to any format but unsymbolized" },
		{ !has_llvm,
		  "load-function-from-symbol|update-total-samples|trim-cold-profile|profile-summary-hot-count|"
		  "profile-summary-cold-count|" PGO_RESHAPE_OPTIONS,
		  where },
		{ !has_llvm && !has_raw, PGO_UNWINDER_OPTIONS, where },
		{ !has_llvm && !(opts->formats & BIT(PGO_GCOV)), "fill-zero-for-all-funcs", where },
		{ pgo_opts__consumers(opts) == BIT(CONSUMER_BOLT), "use-dwarf-correlation", where },
		{ opts->formats == BIT(PGO_BOLT), "dwp", where });
}

static int reject_for_modes(const struct pgo_opts *opts, struct invocation *inv)
{
	return invocation__reject(
		inv,
		{ opts->unsymbolized.nr,
		  FILTER_OPTIONS "|" NAME_OPTIONS "|itrace|ignore-stack-samples",
		  "to an unsymbolized profile" },
		{ !opts->use_offset, "use-first-loadable-segment-as-base", "with --no-use-offset" },
		{ opts->ignore_stacks, PGO_CONTEXT_OPTIONS, "with --ignore-stack-samples" },
		{ !opts->infer_tail_calls, "max-search-depth", "with --no-infer-missing-frames" },
		{ opts->merge_cold ? opts->merge_cold < 0 : opts->preinline,
		  "csprof-max-cold-context-depth", "without --csprof-merge-cold-context" },
		{ !opts->nest, "generate-merged-base-profiles", "with --no-gen-cs-nested-profile" },
		{ !opts->preinline, PGO_INLINER_OPTIONS, "with --no-csspgo-preinliner" },
		{ opts->replay_inlining, PGO_THRESHOLD_OPTIONS, "with --csspgo-replay-preinline" });
}

int pgo_opts__finalize(struct pgo_opts *opts, struct invocation *inv)
{
	const char *output = inv->output_path;
	struct diag *diag = inv->diag;

	list__add_all(&inv->opts.inputs, &opts->recordings);
	if (opts->skip_symbolization)
		opts->formats = (opts->formats & ~LLVM_FORMATS) | BIT(PGO_UNSYMBOLIZED);
	opts->formats = opts->formats ?: BIT(pgo_format__of_path(output));
	if (pgo_opts__needs_directory(opts) && (!output || !strcmp(output, "-")))
		return diag__usage(diag,
				   "name one --binary and one format, or a directory with -o");
	if (opts->formats == BIT(PGO_PROPELLER) && (!output || !strcmp(output, "-")))
		return diag__usage(diag,
				   "a Propeller profile is two files: give their prefix with -o");
	if ((opts->kernel && !opts->binaries.nr) || (opts->dwp && opts->binaries.nr != 1))
		return diag__usage(diag, "'--%s' needs a --binary", opts->dwp ? "dwp" : "kernel");
	if (opts->unsymbolized.nr && (inv->opts.inputs.nr || opts->binaries.nr != 1 ||
				      pgo_opts__consumers(opts) != BIT(CONSUMER_LLVM)))
		return diag__usage(
			diag,
			"an unsymbolized profile takes one --binary, no recording, and gives only LLVM's formats");
	return reject_for_formats(opts, inv) ?: reject_for_modes(opts, inv);
}
