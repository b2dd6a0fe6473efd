/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_BASE_SEARCH_H
#define PERFX_BASE_SEARCH_H

#include "util/base/types.h"

/*
 * In an array sorted by the u64 at @key_offset of each element, counts the elements whose key is
 * at most @key. The one before that count is the only one whose range can hold @key.
 */
static inline size_t search__count_up_to(const void *array, size_t nr, size_t element_size,
					 size_t key_offset, u64 key)
{
	size_t low = 0;

	while (nr) {
		size_t half = nr / 2;
		u64 found;

		memcpy(&found, (const u8 *)array + (low + half) * element_size + key_offset, 8);
		low = found <= key ? low + nr - half : low;
		nr = half;
	}
	return low;
}

/* Yields the last element of @array whose u64 @member is at most @key, or NULL. */
#define search__floor(array, nr, member, key)                                                 \
	({                                                                                    \
		size_t count_ = search__count_up_to(array, nr, sizeof(*(array)),              \
						    offsetof(typeof(*(array)), member), key); \
		count_ ? &(array)[count_ - 1] : NULL;                                         \
	})

#endif
