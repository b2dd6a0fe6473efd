// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/merge.h"
#include "util/symbol/map.h"

#include "tests/support/unit.h"

#define SPACE	    200
#define NR_VERSIONS 300

TEST(every_version_of_an_address_space_agrees_with_an_array)
{
	static const struct map *truth[NR_VERSIONS][SPACE];
	static struct map made[NR_VERSIONS];
	const struct maps *versions[NR_VERSIONS] = {};
	struct arena arena = {};
	u64 seed = 3;

	for (int i = 1; i < NR_VERSIONS; i++) {
		int parent = i - 1 - (int)(unit__random(&seed) % 3 % i);
		u64 start = unit__random(&seed) % (SPACE - 30);
		u64 end = start + 1 + unit__random(&seed) % 30;
		const struct map *map = unit__random(&seed) % 5 ? &made[i] : NULL;

		made[i] = (struct map){ .start = start, .end = end };
		const void *series = NULL;

		/* The second change overwrites the first, in nodes that no older version has. */
		versions[i] = maps__update(versions[parent], (start + end) / 2, end, NULL, &arena,
					   &series);
		versions[i] = maps__update(versions[i], start, end, map, &arena, &series);
		for (u64 at = 0; at < SPACE; at++)
			truth[i][at] = at >= start && at < end ? map : truth[parent][at];
	}
	for (int i = 0; i < NR_VERSIONS; i++)
		for (u64 at = 0; at < SPACE; at++)
			ASSERT_EQ(truth[i][at], maps__find(versions[i], at));
	arena__exit(&arena);
}

TEST(merging_is_a_stable_sort_that_stops_at_the_flush_limit)
{
	struct chunk chunks[20] = {};
	struct entry *entry, last = {};
	struct merge merge = {};
	const struct evsel evsel = {};
	int nr_added = 0, nr_early = 0, nr_taken = 0;
	u64 seed = 4;

	for (size_t i = 0; i < ARRAY_SIZE(chunks); i++) {
		for (u64 left = unit__random(&seed) % 50; left; left--) {
			u64 time = unit__random(&seed) % 40;

			nr_early += time <= 20;
			vec__push(&chunks[i].entries,
				  (struct entry){ time, .evsel = &evsel, .tid = ++nr_added });
		}
		merge__add(&merge, &chunks[i]);
	}
	for (u64 flush_limit = 20; flush_limit <= 40; flush_limit += 20) {
		for (; (entry = merge__peek(&merge, flush_limit));
		     last = *entry, merge__pop(&merge, 1), nr_taken++)
			ASSERT_TRUE(entry->time > last.time ||
				    (entry->time == last.time && entry->tid > last.tid));
		ASSERT_EQ(flush_limit == 20 ? nr_early : nr_added, nr_taken);
	}
	ASSERT_EQ(0, merge.queued_bytes);
	merge__exit(&merge);
	for (size_t i = 0; i < ARRAY_SIZE(chunks); i++)
		chunk__exit(&chunks[i]);
}

TEST_HARNESS_MAIN
