/* SPDX-License-Identifier: GPL-2.0-only */
/* What an estimate says about a change, and how both are printed. */
#ifndef PERFX_TOOLS_DIFF_VERDICT_H
#define PERFX_TOOLS_DIFF_VERDICT_H

#include "tools/diff/noise.h"
#include "util/cli/table.h"

/* The choices of --format for a comparison: enum table_format, and one more. */
#define COMPARISON_FORMATS TABLE_FORMATS "|commit"
#define FORMAT_COMMIT	   (TABLE_JSON + 1)

static inline bool format__is_human_readable(int format)
{
	return format == TABLE_ALIGNED || format == FORMAT_COMMIT;
}

#define ESTIMATE_COLUMNS "before after change low high <verdict"

enum change {
	CHANGE_UNCOUNTED,
	CHANGE_SAME,
	CHANGE_INCONCLUSIVE,
	CHANGE_MORE,
	CHANGE_LESS,
	CHANGE_NEW,
	CHANGE_GONE,
};

/* How the costs of one row are printed. */
struct cost_format {
	bool is_time;	  /* in nanoseconds */
	int decimals;	  /* in TSV and JSON; if not 0, small aligned costs show a fraction */
	double total;	  /* if not 0, a cost is printed as a percentage of this */
	const char *unit; /* or NULL */
};

static inline bool change__is_significant(enum change verdict)
{
	return verdict > CHANGE_INCONCLUSIVE;
}

const char *change__name(enum change verdict);
enum change estimate__classify(const struct estimate *estimate);
/* The mean after over the mean before. */
double estimate__get_ratio(const struct estimate *estimate);

void format_cost(const struct cost_format *format, double cost, struct buf *out);
/* Appends the change that @ratio stands for, such as "+25.0%". */
void format_change(double ratio, struct buf *out);
/* Appends "+19.3% to +31.0%". */
void estimate__format_interval(const struct estimate *estimate, struct buf *out);
/* Appends "1.00 s -> 1.25 s, +25.0% (+19.3% to +31.0%)". */
void estimate__format(const struct estimate *estimate, const struct cost_format *format,
		      struct buf *out);
/* Adds the cells of ESTIMATE_COLUMNS. */
void estimate__add_cells(const struct estimate *estimate, enum change verdict,
			 const struct cost_format *format, struct table *table);

#endif
