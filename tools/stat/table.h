/* SPDX-License-Identifier: GPL-2.0-only */
/* perfx stat --format tsv and json. */
#ifndef PERFX_TOOLS_STAT_TABLE_H
#define PERFX_TOOLS_STAT_TABLE_H

#include "tools/stat/print.h"

/* The name of the row that has the elapsed time. */
#define ELAPSED_NAME "elapsed"

void stat_table__add_line(struct stat_printer *printer, const struct stat_line *line);
void stat_table__add_elapsed_time(struct stat_printer *printer, const struct stat_result *result);

#endif
