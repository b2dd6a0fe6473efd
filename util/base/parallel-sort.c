// SPDX-License-Identifier: GPL-2.0-only
/*
 * A merge sort: workers sort one run each, then merge pairs of runs until one is left. Each worker
 * writes one segment of the merged runs, so that the last merge is parallel too.
 */
#include "util/base/parallel-sort.h"

#include <stdlib.h>

#include "util/base/mem.h"

#define MIN_RUN_SIZE 1024

struct merge_sort {
	void **from, **to;
	size_t nr, run_size, segment_size;
	int (*compare_items)(const void *a, const void *b, void *context);
	void *context;
};

static void sort_run(void *context, size_t index, unsigned int worker)
{
	const struct merge_sort *sort = context;
	size_t start = index * sort->run_size;

	qsort_r(sort->from + start, min(sort->run_size, sort->nr - start), sizeof(void *),
		sort->compare_items, sort->context);
}

static bool is_in_order(const struct merge_sort *sort, size_t left, size_t right)
{
	return sort->compare_items(&sort->from[left], &sort->from[right], sort->context) <= 0;
}

static void merge_segment(void *context, size_t index, unsigned int worker)
{
	const struct merge_sort *sort = context;
	size_t out = index * sort->segment_size, out_end = min(out + sort->segment_size, sort->nr);
	size_t start = out - out % (2 * sort->run_size);
	size_t middle = min(start + sort->run_size, sort->nr),
	       end = min(middle + sort->run_size, sort->nr);
	size_t left = max(start + end, out + middle) - end, right;

	/* Searches for how many of the items before the segment come from the left run. */
	for (size_t high = min(out, middle); left < high;) {
		size_t guess = (left + high) / 2;

		if (is_in_order(sort, guess, middle + out - guess - 1))
			left = guess + 1;
		else
			high = guess;
	}
	for (right = middle + out - left; out < out_end; out++) {
		bool takes_left = right == end || (left < middle && is_in_order(sort, left, right));

		sort->to[out] = sort->from[takes_left ? left++ : right++];
	}
}

void pool__sort(struct pool *pool, void *pointers, size_t nr,
		int (*compare_items)(const void *a, const void *b, void *context), void *context)
{
	void **scratch = mem__resize(NULL, nr, sizeof(void *));
	size_t run_size = max(nr / pool__nr_workers(pool) + 1, MIN_RUN_SIZE);
	size_t nr_segments = (nr + run_size - 1) / run_size;
	struct merge_sort sort = {
		pointers, scratch, nr, run_size, run_size, compare_items, context
	};

	pool__for_each(pool, nr_segments, sort_run, &sort);
	for (; sort.run_size < nr; sort.run_size *= 2) {
		void **merged = sort.to;

		pool__for_each(pool, nr_segments, merge_segment, &sort);
		sort.to = sort.from;
		sort.from = merged;
	}
	if (sort.from == scratch)
		memcpy(pointers, scratch, nr * sizeof(void *));
	free(scratch);
}
