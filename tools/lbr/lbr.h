/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of perfx lbr and perfx spe profile. Options are spelled as llvm-profgen's are. */
#ifndef PERFX_TOOLS_LBR_LBR_H
#define PERFX_TOOLS_LBR_LBR_H

#include "util/cli/invocation.h"
#include "util/cli/table.h"
#include "util/pgo/prefetch.h"

/* Sets of options: see option_use__is_among(). */
#define PGO_INLINER_OPTIONS                                                   \
	"use-context-cost-for-preinliner|csspgo-replay-preinline|"            \
	"sample-profile-inline-growth-limit|sample-profile-inline-limit-min|" \
	"sample-profile-inline-limit-max|" PGO_THRESHOLD_OPTIONS
#define PGO_THRESHOLD_OPTIONS                                                       \
	"sample-profile-hot-inline-threshold|sample-profile-cold-inline-threshold|" \
	"csspgo-preinliner-multiplier-for-previous-inlining"
/* These shape contexts as the samples are unwound. */
#define PGO_UNWINDER_OPTIONS \
	"compress-recursion|csprof-max-context-depth|csprof-max-unsymbolized-context-depth"
/* These shape contexts once they are symbolized. */
#define PGO_RESHAPE_OPTIONS                                                                  \
	"infer-missing-frames|max-search-depth|csprof-merge-cold-context|"                   \
	"csprof-max-cold-context-depth|gen-cs-nested-profile|generate-merged-base-profiles|" \
	"csspgo-preinliner|" PGO_INLINER_OPTIONS
#define PGO_CONTEXT_OPTIONS PGO_UNWINDER_OPTIONS "|" PGO_RESHAPE_OPTIONS

/* The values of both groups are a struct pgo_opts. */
extern const struct option pgo_input_options[], pgo_options[];

/* After parsing: chooses the formats, adds the recordings to @inv, and rejects what conflicts. */
int pgo_opts__finalize(struct pgo_opts *opts, struct invocation *inv);

/* The options that perfx takes only under the name llvm-profgen. None changes the profile. */
struct profgen_opts {
	bool is_verbose;
	/* Where the options that have no effect are stored. */
	bool ignored_switch;
	const char *ignored_value;
};

/* The values of the group are a struct profgen_opts. */
extern const struct option profgen_options[];

/* After parsing: applies @opts to @inv, and warns of each option that has no effect. */
int profgen_opts__apply(const struct profgen_opts *opts, struct invocation *inv);

/*
 * Writes the profiles of each binary in @collection, or says why it has none. They go to @inv's
 * output path, which is a directory unless there is one binary and one format.
 *
 * The counts are those of the collection, or else of the files in its options' @unsymbolized.
 */
int pgo_files__write(const struct collection *collection, struct prefetcher *prefetcher,
		     struct invocation *inv);

#define FLOW_VIEWS "all|loops|branches|mispredictions|cycles"

struct flow_view_opts {
	int view;	      /* an index among FLOW_VIEWS */
	unsigned int nr_rows; /* of each table; 0 for all */
	enum table_format format;
	bool demangle;
};

/* Prints the tables of perfx lbr report. @collection has run, with CONSUMER_PLAIN. */
int flow_view__print(const struct collection *collection, const struct flow_view_opts *opts,
		     struct output *output, struct diag *diag);

#endif
