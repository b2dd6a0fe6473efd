/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints results in the formats of perf stat, or as TSV or JSON tables. */
#ifndef PERFX_TOOLS_STAT_PRINT_H
#define PERFX_TOOLS_STAT_PRINT_H

#include <locale.h>

#include "tools/stat/metrics.h"
#include "util/cli/table.h"

struct stat_print_opts {
	const char *separator; /* for perf's CSV, else NULL */
	bool json_lines;       /* perf's JSON */
	int format;	       /* enum table_format */
	bool groups_digits;    /* in text, as the locale says */
	bool has_intervals;
	bool hides_zeros;
	bool is_quiet;
};

/* The CPU time of a command. */
struct cpu_times {
	u64 user_ns, system_ns;
};

struct stat_printer {
	struct output *output;
	struct stat_print_opts opts;
	const char *title; /* what was counted, with its quotes */
	/* private */
	struct stat_metrics metrics;
	struct table table;
	locale_t locale;
	struct buf name, location;
	int unit_width;
	bool has_cgroups, has_repeats;
	u64 nr_intervals;
};

/* One row, ready for any format. */
struct stat_line {
	const struct stat_result *result;
	const struct stat_row *row;
	const struct stat_event *event;
	const char *name;
	const char *location; /* such as "S0-D0-C1" or "sleep-12"; for a CPU, its number */
	const char *problem;  /* "not supported" or "not counted"; NULL if there is a count */
	const u64 *time_ns;   /* the end of the interval, or NULL */
	double error_percent, running_percent;
	struct stat_metric metric;
};

/* After @output, @opts and @title are set. @has_repeats says that results may be means. */
void stat_printer__begin(struct stat_printer *printer, const struct stat_set *set,
			 bool has_repeats);
/* These flush the output, and return its error. */
int stat_printer__print_interval(struct stat_printer *printer, const struct stat_result *result,
				 u64 time_ns);
/* @times may be NULL. */
int stat_printer__print_summary(struct stat_printer *printer, const struct stat_result *result,
				const struct cpu_times *times);
/* Whether or not it began. */
void stat_printer__end(struct stat_printer *printer);

/* Returns "cpu", "core" and so on, or NULL for AGGREGATE_ALL. */
const char *aggregation__get_name(enum aggregation aggregation);

#endif
