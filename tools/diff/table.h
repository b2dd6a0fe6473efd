/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_TOOLS_DIFF_TABLE_H
#define PERFX_TOOLS_DIFF_TABLE_H

#include "tools/diff/diff.h"
#include "util/cli/table.h"

/*
 * @format is one of COMPARISON_FORMATS. If aligned, the totals come first. Unchanged rows within
 * @percent_limit of those are left out.
 */
int diff__print(const struct diff *diff, struct output *output, int format, double percent_limit);

/* Appends the text of @cell, else its number, else "-". */
void format_cell(const struct cell *cell, struct buf *out);
/* Appends lines that say what the costs are, and what the intervals allow for. */
void diff__describe_basis(const struct diff *diff, struct buf *lines);
struct cost_format diff__get_cost_format(const struct diff *diff, const struct diff_event *event);
/* Appends "1.00 s -> 1.25 s, +25.0% (+19.3% to +31.0%)". */
void diff__format_total(const struct diff *diff, const struct diff_event *event,
			const struct estimate *total, struct buf *out);

#endif
