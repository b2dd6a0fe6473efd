/* SPDX-License-Identifier: GPL-2.0-only */
/* The options of perfx stat. */
#ifndef PERFX_TOOLS_STAT_OPTS_H
#define PERFX_TOOLS_STAT_OPTS_H

#include "tools/stat/print.h"
#include "util/live/opts.h"

struct stat_opts {
	/* Those that record has too. @live->output is the file of stat record, else NULL. */
	const struct record_opts *live;
	struct stat_result_opts result;
	struct stat_print_opts print;

	unsigned int nr_runs;					       /* 0 for no limit */
	unsigned int delay_ms, interval_ms, timeout_ms, max_intervals; /* 0 if not given */
	bool prints_summary;					       /* after the intervals */
	bool forces_scaling; /* --scale was given, which overrides a file */
	const char *pre, *post;
	bool syncs;

	const char *base; /* the command to compare with, or NULL */
	unsigned int nr_warmups;
	double limit; /* of --fail-above, in percent; NAN if not given */
	bool has_named_events;
};

#endif
