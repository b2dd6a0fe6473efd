/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_BASE_PARALLEL_SORT_H
#define PERFX_BASE_PARALLEL_SORT_H

#include "util/base/pool.h"

/* Like qsort_r() on an array of pointers, on every worker. Only worker 0 may call it. */
void pool__sort(struct pool *pool, void *pointers, size_t nr,
		int (*compare_items)(const void *a, const void *b, void *context), void *context);

#endif
