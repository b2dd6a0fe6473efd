/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Bounds on the time of day of a recording's timestamps, to compare them with the times of files.
 */
#ifndef PERFX_SYMBOL_SEARCH_WALL_TIME_H
#define PERFX_SYMBOL_SEARCH_WALL_TIME_H

#include "util/input/input.h"

/* Both return nanoseconds since the epoch. A @time of 0 is one that is not known. */
u64 wall_time__get_upper_bound(const struct input *input, u64 time);
u64 wall_time__get_lower_bound(const struct input *input, u64 time);

#endif
