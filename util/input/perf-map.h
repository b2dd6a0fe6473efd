/* SPDX-License-Identifier: GPL-2.0-only */
/* The text in which a JIT lists its functions: "START SIZE NAME" on each line, in hex. */
#ifndef PERFX_INPUT_PERF_MAP_H
#define PERFX_INPUT_PERF_MAP_H

#include "util/base/slice.h"

/* Takes START or SIZE off a line, with the blanks after it. */
static inline bool perf_map__consume_number(struct slice *line, u64 *value)
{
	struct slice word = slice__consume_word(line);

	*line = slice__trim_start(*line);
	slice__consume_prefix(&word, "0x");
	return slice__to_number(word, 16, value);
}

#endif
