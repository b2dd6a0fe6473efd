/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads records without the stack copies of their samples. Those are most of a recording for DWARF
 * unwinding, and a query with no call stacks never looks at them.
 */
#ifndef PERFX_INPUT_PERF_STACKLESS_H
#define PERFX_INPUT_PERF_STACKLESS_H

#include "util/input/input.h"

struct stackless_range {
	const struct evlist *evlist; /* in the host's byte order */
	const struct stream *stream;
	u64 first, limit; /* the records that start from @first up to @limit are read */
	u64 data_end;
};

/*
 * Replaces the content of @out with the kernel's records and the ends of rounds, in which each
 * stack copy is empty. It stops at any other record, and once @out has @max_size bytes. Returns the
 * offset in the file at which it stopped.
 */
u64 stackless_range__read(const struct stackless_range *range, size_t max_size, struct buf *out);

#endif
