// SPDX-License-Identifier: GPL-2.0-only
#include "tools/lbr/lbr.h"

static int print_version(void *values, const char *value, bool negated, struct diag *diag)
{
	puts("perfx " PERFX_VERSION);
	return -EHELP;
}

#define PROFGEN(type, name, member, argument) \
	OPT(type, 0, name, struct profgen_opts, member, argument, NULL)

const struct option profgen_options[] = {
	OPT_CALLBACK(0, "version", print_version, NULL, NULL),
	PROFGEN(BOOL, "show-detailed-warning", is_verbose, NULL),
	PROFGEN(BOOL, "warn-not-symbolized", is_verbose, NULL),
	PROFGEN(BOOL, "show-mmap-events", ignored_switch, NULL),
	PROFGEN(BOOL, "color", ignored_switch, NULL),
	PROFGEN(BOOL, "show-canonical-fname", ignored_switch, NULL),
	PROFGEN(BOOL, "show-pseudo-probe", ignored_switch, NULL),
	PROFGEN(BOOL, "show-source-locations", ignored_switch, NULL),
	PROFGEN(BOOL, "show-density", ignored_switch, NULL),
	PROFGEN(STRING, "profile-density-threshold", ignored_value, "N"),
	PROFGEN(STRING, "profile-density-cutoff-hot", ignored_value, "N"),
	PROFGEN(STRING, "perf-binary", ignored_value, "FILE"),
	PROFGEN(STRING, "filter-build-id", ignored_value, "HEX"),
	OPT_END(),
};

int profgen_opts__apply(const struct profgen_opts *opts, struct invocation *inv)
{
	if (opts->is_verbose && !inv->diag->verbosity)
		inv->diag->verbosity = 1;
	return invocation__reject(inv,
				  { true,
				    "show-mmap-events|color|show-canonical-fname|show-pseudo-probe|"
				    "show-source-locations|show-density|profile-density-threshold|"
				    "profile-density-cutoff-hot",
				    "to perfx, which has its own messages" },
				  { true, "perf-binary", "to perfx, which runs no perf" },
				  { true, "filter-build-id",
				    "to perfx, which matches the build-id of each --binary" });
}
