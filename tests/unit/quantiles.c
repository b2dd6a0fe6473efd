// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/quantiles.h"

#include "tests/support/unit.h"

static int compare_values(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

TEST(percentiles_of_merged_parts_are_those_of_the_sorted_values)
{
	for (u64 round = 0; round < 200; round++) {
		u64 seed = round, nr = 1 + unit__random(&seed) % (4 * NR_LISTED_VALUES);
		u64 split = unit__random(&seed) % nr, *values = mem__zalloc(nr, sizeof(u64));
		unsigned int bits = 1 + round % 10;
		struct quantiles parts[2] = {};

		for (u64 i = 0; i < nr; i++) {
			values[i] = unit__random(&seed) >> unit__random(&seed) % 64;
			quantiles__add(&parts[i < split], values[i], bits);
		}
		quantiles__merge(&parts[0], &parts[1]);
		qsort(values, nr, sizeof(*values), compare_values);
		for (unsigned int percent = 1, at = 0; percent <= 100; percent++) {
			u64 found = quantiles__percentile(&parts[0], percent), slack;

			while (100 * (at + 1) < percent * nr)
				at++;
			slack = nr > NR_LISTED_VALUES ? values[at] >> (bits + 1) : 0;
			ASSERT_LE(max(found, values[at]) - min(found, values[at]), slack);
		}
		quantiles__exit(&parts[0]);
		quantiles__exit(&parts[1]);
		free(values);
	}
}

TEST_HARNESS_MAIN
