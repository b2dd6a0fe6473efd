/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * --format commit: a comparison as plain text for a commit message. No line is wider than 72
 * columns, or starts with a '#', which git would drop.
 */
#ifndef PERFX_TOOLS_DIFF_COMMIT_TABLE_H
#define PERFX_TOOLS_DIFF_COMMIT_TABLE_H

#include "tools/diff/verdict.h"

#define COMMIT_NR_VALUES 6

struct commit_row {
	char *name;
	char values[COMMIT_NR_VALUES][sizeof("inconclusive")]; /* by ESTIMATE_COLUMNS */
};

/* A zeroed table is empty. */
struct commit_table {
	VEC(struct commit_row) rows;
};

void commit_table__add_row(struct commit_table *table, const char *name,
			   const struct estimate *estimate, enum change verdict,
			   const struct cost_format *format);
/* Appends the table, whose first column is @name_title, and frees it. */
void commit_table__write(struct commit_table *table, const char *name_title, struct buf *out);

/* Appends @lines, which are escaped already, and then an empty line. */
void format_heading(const char *lines, int format, struct buf *out);

#endif
