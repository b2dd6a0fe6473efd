// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/sort.h"

#include "util/base/parallel-sort.h"
#include "util/base/vec.h"

#include "tests/support/unit.h"

struct element {
	u32 order;
	u64 key;
};

static int compare_elements(const void *left, const void *right)
{
	const struct element *a = left, *b = right;

	return compare(a->key, b->key) ?: compare(a->order, b->order);
}

TEST(the_radix_sort_is_stable_and_agrees_with_qsort)
{
	static const u64 masks[] = { 0, 0x7, 0xff00ff00, 0xf00000000000000f, UINT64_MAX };

	srandom(1);
	for (size_t round = 0; round < 200; round++) {
		VEC(struct element) actual = {}, reference = {};

		for (u32 i = 0; i < round * 3; i++) {
			u64 key =
				((u64)random() << 40 ^ random()) & masks[round % ARRAY_SIZE(masks)];

			vec__push(&actual, (struct element){ i, key });
			vec__push(&reference, vec__last(&actual));
		}
		vec__sort_by(&actual, key);
		vec__sort(&reference, compare_elements);
		for (size_t i = 0; i < actual.nr; i++)
			ASSERT_EQ(0, compare_elements(&actual.at[i], &reference.at[i]));
		vec__exit(&actual);
		vec__exit(&reference);
	}
}

static int compare_keys(const void *left, const void *right, void *)
{
	const struct element *const *a = left, *const *b = right;

	return compare((*a)->key, (*b)->key);
}

TEST(the_parallel_sort_is_stable_with_any_number_of_workers)
{
	struct element elements[7001], *sorted[ARRAY_SIZE(elements)];
	u64 seed = 2;

	for (unsigned int nr_workers = 1; nr_workers < 8; nr_workers++) {
		size_t nr = ARRAY_SIZE(elements) - unit__random(&seed) % 3000;
		struct pool *pool = pool__new(nr_workers);

		for (u32 i = 0; i < nr; i++) {
			elements[i] = (struct element){ i, unit__random(&seed) % 500 };
			sorted[i] = &elements[i];
		}
		pool__sort(pool, sorted, nr, compare_keys, NULL);
		for (size_t i = 1; i < nr; i++)
			ASSERT_GT(0, compare_elements(sorted[i - 1], sorted[i]));
		pool__delete(pool);
	}
}

TEST_HARNESS_MAIN
