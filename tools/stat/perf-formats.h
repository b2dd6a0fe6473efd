/* SPDX-License-Identifier: GPL-2.0-only */
/* The text, CSV and JSON of perf stat, whose columns and spacing scripts depend on. */
#ifndef PERFX_TOOLS_STAT_PERF_FORMATS_H
#define PERFX_TOOLS_STAT_PERF_FORMATS_H

#include "tools/stat/print.h"

void perf_format__print_text(struct stat_printer *printer, const struct stat_line *line);
void perf_format__print_csv(struct stat_printer *printer, const struct stat_line *line);
void perf_format__print_json(struct stat_printer *printer, const struct stat_line *line);

/* What surrounds the rows of the text. */
void perf_format__print_title(struct stat_printer *printer, const struct stat_result *result);
void perf_format__print_interval_header(struct stat_printer *printer, enum aggregation aggregation);
void perf_format__print_footer(struct stat_printer *printer, const struct stat_result *result,
			       const struct cpu_times *times);

#endif
