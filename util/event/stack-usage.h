/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which bytes of each sample's stack copy the unwinder has read. The other bytes are the program's
 * data, including its arguments and environment, and an archive must not pass them on.
 */
#ifndef PERFX_EVENT_STACK_USAGE_H
#define PERFX_EVENT_STACK_USAGE_H

#include <pthread.h>

#include "util/base/hash.h"
#include "util/event/sample.h"

struct stack_usage {
	pthread_mutex_t lock;
	struct hash bitmaps; /* the digest of a copy to a u8 *, with a bit for each 8 bytes */
};

void stack_usage__init(struct stack_usage *usage);
void stack_usage__exit(struct stack_usage *usage);

/* The size in bytes of the bitmap for a stack copy of @stack_size bytes. */
static inline size_t stack_usage__get_bitmap_size(u64 stack_size)
{
	return stack_size / (8 * sizeof(u64)) + 1;
}

static inline void stack_usage__mark(u8 *bitmap, u64 offset)
{
	bitmap[offset / (8 * sizeof(u64))] |= BIT(offset / sizeof(u64) % 8);
}

/* Adds the @bitmap of one sample. Any thread may call it. */
void stack_usage__add(struct stack_usage *usage, const struct sample_extras *extras,
		      const u8 *bitmap);
/* Copies the words that were read from the sample's stack copy to the same offsets in @out. */
void stack_usage__copy_used(const struct stack_usage *usage, const struct sample_extras *extras,
			    u8 *out);

#endif
