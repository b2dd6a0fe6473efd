/* SPDX-License-Identifier: GPL-2.0-only */
/* Percentages as reports show them. */
#ifndef PERFX_BASE_PERCENT_H
#define PERFX_BASE_PERCENT_H

#include "util/base/buf.h"

/* perf's thresholds for red and for green. */
constexpr double HOT_PERCENT = 5.0;
constexpr double WARM_PERCENT = 0.5;

/*
 * Appends @part of @total as "12.34%", padded to @width. With @color, hot and warm ones are
 * colored.
 */
void format_percent(struct buf *out, u64 part, u64 total, int width, bool color);

#endif
