/* SPDX-License-Identifier: GPL-2.0-only */
/* A binary min-heap of pointers, ordered by a number. Zeroed, it is empty. Free it as a VEC. */
#ifndef PERFX_BASE_HEAP_H
#define PERFX_BASE_HEAP_H

#include "util/base/vec.h"

struct heap_entry {
	u64 key;
	void *value;
};

DEFINE_VEC(heap, struct heap_entry); /* the first has the smallest key */

static inline void heap__push(struct heap *heap, u64 key, void *value)
{
	size_t index = heap->nr;

	vec__push(heap, (struct heap_entry){});
	for (; index && key < heap->at[(index - 1) / 2].key; index = (index - 1) / 2)
		heap->at[index] = heap->at[(index - 1) / 2];
	heap->at[index] = (struct heap_entry){ key, value };
}

/* Removes the first entry, which must exist, and returns its value. */
static inline void *heap__pop(struct heap *heap)
{
	struct heap_entry last = heap->at[--heap->nr];
	void *value = heap->at[0].value;
	size_t index = 0, child;

	for (; (child = 2 * index + 1) < heap->nr; index = child) {
		child += child + 1 < heap->nr && heap->at[child + 1].key < heap->at[child].key;
		if (last.key <= heap->at[child].key)
			break;
		heap->at[index] = heap->at[child];
	}
	heap->at[index] = last;
	return value;
}

#endif
