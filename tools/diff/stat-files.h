/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives the runs in the files of stat record to a comparison. */
#ifndef PERFX_TOOLS_DIFF_STAT_FILES_H
#define PERFX_TOOLS_DIFF_STAT_FILES_H

#include "tools/diff/counters.h"

/* The first @nr_before of @paths are the runs before. @work is by file, or NULL. */
[[nodiscard]] int counter_diff__read_files(struct counter_diff *diff, const struct list *paths,
					   size_t nr_before, const double *work);

#endif
