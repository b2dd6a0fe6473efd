/* SPDX-License-Identifier: GPL-2.0-only */
/* How compiler profiles are made. The defaults, and most of the names, are llvm-profgen's. */
#ifndef PERFX_BRANCH_OPTS_H
#define PERFX_BRANCH_OPTS_H

#include "util/base/list.h"

/* In the order of PGO_FORMATS. */
enum pgo_format {
	PGO_EXTBINARY,
	PGO_TEXT,
	PGO_BINARY,
	PGO_GCOV,
	PGO_BOLT,
	PGO_PROPELLER,
	PGO_UNSYMBOLIZED, /* the ranges and branches that LLVM's formats are made from */
	NR_PGO_FORMATS,
};

#define PGO_FORMATS  "extbinary|text|binary|gcov|bolt|propeller|unsymbolized"
#define LLVM_FORMATS (BIT(PGO_EXTBINARY) | BIT(PGO_TEXT) | BIT(PGO_BINARY))

/* GCC 12 to 15 read only version 2 of the AutoFDO format, and GCC 16 only version 3. */
enum gcov_version {
	GCOV_VERSION_AUTO,
	GCOV_VERSION_2,
	GCOV_VERSION_3,
};

#define GCOV_VERSIONS "auto|2|3"

/* They do not all take the same entries of a sample, so each has its own counts. */
enum consumer {
	CONSUMER_LLVM,
	CONSUMER_PLAIN, /* takes every entry as it is */
	CONSUMER_BOLT,	/* and Propeller: they count the edges between blocks */
	NR_CONSUMERS,
};

/* A Propeller profile is two files, whose names are a prefix and these. */
#define PROPELLER_CC_SUFFIX "_cc_profile.txt"
#define PROPELLER_LD_SUFFIX "_ld_profile.txt"

/* How the name of a file in @format ends, as in ".afdo". */
const char *pgo_format__get_suffix(enum pgo_format format);
/* For messages: ".afdo" or "Propeller". */
const char *pgo_format__get_title(enum pgo_format format);
/* By its suffix, so that server.afdo never holds what only clang reads. @path may be NULL. */
enum pgo_format pgo_format__of_path(const char *path);
enum consumer pgo_format__consumer(enum pgo_format format);

/* A limit of -1 is none. */
struct pgo_opts {
	struct list recordings, unsymbolized; /* the inputs, by llvm-profgen's options */
	struct list binaries;		      /* empty for every one that was sampled */
	struct list debug_binaries;
	const char *dwp;
	unsigned int formats; /* a bit for each enum pgo_format */
	bool kernel;
	/* Count binaries with no file too, by the offsets of their dsos. */
	bool allows_missing_file;
	bool skip_symbolization;

	int gcov_version; /* an enum gcov_version */
	bool use_md5;
	bool symbol_list;
	bool fill_zero;
	bool dwarf_correlation;
	int symbol_functions; /* -1 if symbols may not stand in for missing DWARF */
	bool update_totals;
	bool trim_cold;
	bool use_offset;
	bool first_segment_as_base;
	int hot_count, cold_count; /* -1 to take them from the profile */

	bool ignore_stacks;
	bool infer_tail_calls;
	unsigned int max_tail_calls;
	int max_recursion;
	int max_depth, max_unsymbolized_depth;
	int merge_cold; /* 1, -1, or 0 for only without the pre-inliner */
	unsigned int cold_depth;
	bool nest;
	bool merged_bases;

	bool preinline;
	bool context_cost;
	bool replay_inlining;
	unsigned int hot_inline_size, cold_inline_size, reinline_factor;
	unsigned int growth_limit, min_size_limit, max_size_limit;
};

#define PGO_DEFAULTS                                      \
	((struct pgo_opts){ .use_offset = true,           \
			    .hot_count = -1,              \
			    .cold_count = -1,             \
			    .infer_tail_calls = true,     \
			    .max_tail_calls = ~0U,        \
			    .max_recursion = -1,          \
			    .max_depth = -1,              \
			    .max_unsymbolized_depth = -1, \
			    .cold_depth = 1,              \
			    .nest = true,                 \
			    .preinline = true,            \
			    .context_cost = true,         \
			    .hot_inline_size = 1500,      \
			    .reinline_factor = 100,       \
			    .growth_limit = 12,           \
			    .min_size_limit = 100,        \
			    .max_size_limit = 50000 })

/* A bit for each consumer of the formats that are requested. */
unsigned int pgo_opts__consumers(const struct pgo_opts *opts);

static inline bool pgo_opts__needs_directory(const struct pgo_opts *opts)
{
	return opts->binaries.nr != 1 || __builtin_popcount(opts->formats) > 1;
}

#endif
