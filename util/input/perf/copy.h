/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies a perf.data that has been read, optionally without the private part of its stacks. */
#ifndef PERFX_INPUT_PERF_COPY_H
#define PERFX_INPUT_PERF_COPY_H

#include "util/event/stack-usage.h"
#include "util/input/input.h"

struct copy_sink {
	/* Called once with the size of the copy, before any write(). */
	void (*begin)(struct copy_sink *sink, u64 size);
	int (*write)(struct copy_sink *sink, const void *data, size_t size);
};

/*
 * @stream is that of @input or one of its thread files, and must be seekable. With @usage, stack
 * copies are zero wherever the unwinder did not read them. Else the copy is exact.
 */
[[nodiscard]] int input__copy(const struct input *input, const struct stream *stream,
			      const struct stack_usage *usage, struct copy_sink *sink);

#endif
