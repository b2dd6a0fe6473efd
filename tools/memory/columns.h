/* SPDX-License-Identifier: GPL-2.0-only */
/* The figures that spe, mem and c2c show of a row's sums. */
#ifndef PERFX_TOOLS_MEMORY_COLUMNS_H
#define PERFX_TOOLS_MEMORY_COLUMNS_H

#include "tools/memory/measure.h"
#include "util/cli/table.h"

#define MAX_ACCESS_COLUMNS 48

struct access_column;

/* Zeroed is empty. */
struct access_columns {
	size_t nr;
	const struct access_column *at[MAX_ACCESS_COLUMNS];
};

/* Returns NULL after a message. */
const struct access_column *access_column__find(const char *name, struct diag *diag);
/* Not a number if it is unknown. @totals is the sums of all rows. */
double access_column__get_value(const struct access_column *column, struct access_sums *sums,
				const u64 *totals);

/* Adds the column @name, unless it is there. Returns 0 or -EUSAGE. */
int access_columns__add(struct access_columns *columns, const char *name, struct diag *diag);
/* Turns on what the columns need in @opts. */
void access_columns__prepare(const struct access_columns *columns, struct measure_opts *opts);
void access_columns__add_titles(const struct access_columns *columns, struct table *table);
void access_columns__add_cells(const struct access_columns *columns, struct table *table,
			       struct access_sums *sums, const u64 *totals);

#endif
