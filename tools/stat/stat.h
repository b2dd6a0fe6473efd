/* SPDX-License-Identifier: GPL-2.0-only */
/* The modes of perfx stat. Each returns as a command does, and prints to @output. */
#ifndef PERFX_TOOLS_STAT_STAT_H
#define PERFX_TOOLS_STAT_STAT_H

#include "tools/stat/opts.h"

/* Counts, and writes the file of stat record if @opts names one. */
int stat__count(struct live_events *events, const struct stat_opts *opts, struct output *output);
/* Compares @opts->base with the command. */
int stat__compare(struct live_events *events, const struct stat_opts *opts, struct output *output);
/* Prints a file. With an aggregation of NR_AGGREGATIONS, the recorded one is used. */
int stat__report(const char *path, const struct stat_opts *opts, struct output *output,
		 struct diag *diag);

#endif
