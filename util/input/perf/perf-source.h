/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_INPUT_PERF_PERF_SOURCE_H
#define PERFX_INPUT_PERF_PERF_SOURCE_H

#include "util/input/input.h"

/*
 * Adds a source for the records from offset @start to @end of @stream. If that is not the input's
 * own stream, the source takes it over. The first source completes the header: it reads as far as
 * the first record that the kernel wrote.
 */
int perf_source__add(struct input *input, struct stream *stream, u64 start, u64 end);

/* Shows @visit the records that follow the header, and leaves them unread. A pipe is spooled. */
int perf_source__preview(struct input *input,
			 void (*visit)(void *context, const struct raw_record *record),
			 void *context);

#endif
