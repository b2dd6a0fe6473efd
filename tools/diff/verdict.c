// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/verdict.h"

#include <math.h>

#include "util/base/duration.h"

/* A row is the same if its interval lies within this share of no change. */
#define SAME_TOLERANCE 0.1

const char *change__name(enum change verdict)
{
	static const char *const names[] = { "uncounted", "same", "inconclusive", "more",
					     "less",	  "new",  "gone" };

	return names[verdict];
}

enum change estimate__classify(const struct estimate *estimate)
{
	if (estimate->low > 1)
		return estimate->mean[BEFORE] ? CHANGE_MORE : CHANGE_NEW;
	if (estimate->high < 1)
		return estimate->mean[AFTER] ? CHANGE_LESS : CHANGE_GONE;
	return estimate->low >= 1 - SAME_TOLERANCE && estimate->high <= 1 + SAME_TOLERANCE ?
		       CHANGE_SAME :
		       CHANGE_INCONCLUSIVE;
}

double estimate__get_ratio(const struct estimate *estimate)
{
	return estimate->mean[BEFORE] ? estimate->mean[AFTER] / estimate->mean[BEFORE] : INFINITY;
}

void format_cost(const struct cost_format *format, double cost, struct buf *out)
{
	const char *unit = format->unit;

	if (isnan(cost)) {
		buf__add_char(out, '-');
	} else if (format->total) {
		buf__printf(out, "%.2f%%", 100 * cost / format->total);
	} else if (cost && format->is_time) {
		unit = duration__scale(&cost);
		buf__printf(out, "%.2f %s", cost, unit);
	} else {
		buf__printf(out, cost < 1000 && format->decimals ? "%.4g" : "%.0f", cost);
		if (unit)
			buf__printf(out, " %s", unit);
	}
}

/* An exact counter can show a change far below a tenth of a percent. */
void format_change(double ratio, struct buf *out)
{
	double percent = 100 * (ratio - 1);

	if (!isfinite(ratio))
		buf__add_char(out, '-');
	else
		buf__printf(out, "%+.*f%%", fabs(percent) < 0.05 && fabs(percent) > 0.0005 ? 3 : 1,
			    percent);
}

void estimate__format_interval(const struct estimate *estimate, struct buf *out)
{
	format_change(estimate->low, out);
	buf__add_text(out, isfinite(estimate->high) ? " to " : " or more");
	if (isfinite(estimate->high))
		format_change(estimate->high, out);
}

void estimate__format(const struct estimate *estimate, const struct cost_format *format,
		      struct buf *out)
{
	format_cost(format, estimate->mean[BEFORE], out);
	buf__add_text(out, " -> ");
	format_cost(format, estimate->mean[AFTER], out);
	if (estimate->mean[BEFORE]) {
		buf__add_text(out, ", ");
		format_change(estimate__get_ratio(estimate), out);
	}
	buf__add_text(out, " (");
	estimate__format_interval(estimate, out);
	buf__add_char(out, ')');
}

static void copy_cell(struct table *table, struct buf *text)
{
	table__text(table, buf__text(text));
	text->size = 0;
}

void estimate__add_cells(const struct estimate *estimate, enum change verdict,
			 const struct cost_format *format, struct table *table)
{
	const double ratios[] = { estimate__get_ratio(estimate), estimate->low, estimate->high };
	bool is_aligned = table->format == TABLE_ALIGNED;
	struct buf text __cleanup(buf__exit) = {};

	for (enum side side = BEFORE; side < NR_SIDES; side++) {
		if (is_aligned) {
			format_cost(format, estimate->mean[side], &text);
			copy_cell(table, &text);
		} else {
			table__double(table,
				      estimate->mean[side] *
					      (format->total ? 100 / format->total : 1),
				      format->decimals);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++) {
		if (is_aligned) {
			format_change(ratios[i], &text);
			copy_cell(table, &text);
		} else {
			table__double(table, 100 * (ratios[i] - 1), 2);
		}
	}
	table__text(table, change__name(verdict));
}
