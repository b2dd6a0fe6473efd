// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/percent.h"

void format_percent(struct buf *out, u64 part, u64 total, int width, bool color)
{
	double percent = percent_of(part, total);

	color &= percent > WARM_PERCENT;
	if (color)
		buf__add_text(out, percent >= HOT_PERCENT ? "\033[31m" : "\033[32m");
	/* Most rows of a long report are this one, and printf is slow. */
	if (percent < 0.004) {
		buf__repeat(out, ' ', width - 5);
		buf__add_text(out, "0.00%");
	} else {
		buf__printf(out, "%*.2f%%", max(width - 1, 0), percent);
	}
	if (color)
		buf__add_text(out, "\033[m");
}
