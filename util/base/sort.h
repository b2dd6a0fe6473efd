/* SPDX-License-Identifier: GPL-2.0-only */
/* A stable radix sort, several times faster than qsort() on the large arrays that we have. */
#ifndef PERFX_BASE_SORT_H
#define PERFX_BASE_SORT_H

#include "util/base/types.h"

/* Sorts by the u64 at @key_offset of each element. */
void sort__by_u64(void *array, size_t nr, size_t element_size, size_t key_offset);

#define vec__sort_by(vec, member) \
	sort__by_u64((vec)->at, (vec)->nr, sizeof(*(vec)->at), offsetof(typeof(*(vec)->at), member))

#endif
