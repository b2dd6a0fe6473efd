// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/cursor.h"
#include "util/base/digest-table.h"
#include "util/base/hash.h"
#include "util/base/heap.h"
#include "util/base/list.h"
#include "util/base/pool.h"
#include "util/base/search.h"
#include "util/base/shared-hash.h"
#include "util/base/shared-table.h"
#include "util/base/text.h"

#include "tests/support/unit.h"

TEST(hash_agrees_with_an_array)
{
	struct hash hash = HASH_OF(u64);
	u64 counts[5000] = {}, seed = 1;

	for (int i = 0; i < 50000; i++) {
		u64 key = unit__random(&seed) % ARRAY_SIZE(counts);
		bool is_new;
		u64 *count = hash__intern(&hash, &key, sizeof(key), &is_new);

		ASSERT_EQ(!counts[key], is_new);
		ASSERT_EQ(counts[key]++, (*count)++);
		ASSERT_EQ(count, hash__at(&hash, hash__id(count)));
		ASSERT_EQ(key, *(const u64 *)hash__key(&hash, count));
	}
	ASSERT_EQ(NULL, hash__find(&hash, "absent", 6));
	hash__exit(&hash);
}

TEST(digest_table_agrees_with_an_array)
{
	struct digest_table table __cleanup(digest_table__exit) = {};
	u64 counts[5000] = {}, seed = 1;

	for (int i = 0; i < 50000; i++) {
		u64 key = unit__random(&seed) % ARRAY_SIZE(counts);
		struct digest_slot *slot;
		bool is_new;

		digest_table__reserve(&table, 1);
		slot = digest_table__intern(
			&table, digest_table__prefetch(&table, hash__digest(&key, sizeof(key))),
			&is_new);
		ASSERT_EQ(!counts[key], is_new);
		ASSERT_EQ(counts[key]++, slot->sums[0]++);
	}
}

#define NR_SHARED_KEYS	 300'000
#define NR_USES_OF_A_KEY 3

struct shared_tables {
	struct shared_hash hash;
	struct shared_table table;
	struct arena arenas[4]; /* by worker */
};

static void count_shared_key(void *context, size_t index, unsigned int worker)
{
	struct shared_tables *tables = context;
	size_t key = index % NR_SHARED_KEYS;
	struct digest digest = hash__digest(&key, sizeof(key));
	u64 *count = shared_hash__lock(&tables->hash, &key, sizeof(key), &(bool){});

	++*count;
	shared_hash__unlock(&tables->hash, count);
	count = shared_table__new_value(&tables->arenas[worker], digest, sizeof(*count));
	++*(_Atomic u64 *)shared_table__intern(&tables->table, digest, count);
}

TEST(concurrent_workers_find_one_value_for_each_key)
{
	struct shared_tables *tables = mem__zalloc(1, sizeof(*tables));
	struct pool *pool = pool__new(ARRAY_SIZE(tables->arenas));
	size_t nr_keys = 0;
	const u64 *count;

	shared_hash__init(&tables->hash, sizeof(*count));
	pool__for_each(pool, NR_SHARED_KEYS * NR_USES_OF_A_KEY, count_shared_key, tables);
	shared_hash__for_each(count, &tables->hash) {
		struct digest digest =
			hash__digest(shared_hash__get_key(&tables->hash, count), sizeof(size_t));

		ASSERT_EQ(NR_USES_OF_A_KEY, *count);
		ASSERT_EQ(NR_USES_OF_A_KEY, *(u64 *)shared_table__find(&tables->table, digest));
		nr_keys++;
	}
	EXPECT_EQ(NR_SHARED_KEYS, nr_keys);
	for (size_t i = 0; i < ARRAY_SIZE(tables->arenas); i++)
		arena__exit(&tables->arenas[i]);
	shared_hash__exit(&tables->hash);
	pool__delete(pool);
	free(tables);
}

TEST(heap_pops_the_minimum_of_a_scan)
{
	struct heap heap __cleanup(vec__cleanup) = {};
	u64 counts[64] = {}, seed = 1;

	for (int i = 0; i < 20000; i++) {
		u64 key = unit__random(&seed) % ARRAY_SIZE(counts), *minimum = counts;

		if (!heap.nr || unit__random(&seed) % 5 < 3) {
			counts[key]++;
			heap__push(&heap, key, &counts[key]);
			continue;
		}
		while (!*minimum)
			minimum++;
		ASSERT_EQ(minimum, heap__pop(&heap));
		--*minimum;
	}
}

TEST(floor_agrees_with_a_scan)
{
	struct range {
		u32 other;
		u64 start;
	} ranges[40];
	u64 seed = 2;

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		ranges[i].start = (i ? ranges[i - 1].start : 3) + unit__random(&seed) % 3;
	for (size_t nr = 0; nr <= ARRAY_SIZE(ranges); nr++) {
		for (u64 key = 0; key < 90; key++) {
			struct range *expected = NULL;

			for (size_t i = 0; i < nr && ranges[i].start <= key; i++)
				expected = &ranges[i];
			ASSERT_EQ(expected, search__floor(ranges, nr, start, key));
		}
	}
}

TEST(escapes_keep_text_as_text)
{
	static const char hostile[] = "a\t\\\"<\033\xff\xc3\xa9\xed\xa0\x80";
	static const char *const expected[] = {
		[ESCAPE_UTF8] = "a\t\\\"<\033\ufffd\u00e9\ufffd\ufffd\ufffd",
		[ESCAPE_TERMINAL] = "a\\x09\\\"<\\x1b\\xff\u00e9\\xed\\xa0\\x80",
		[ESCAPE_TSV] = "a\\t\\\\\"<\\x1b\\xff\u00e9\\xed\\xa0\\x80",
		[ESCAPE_JSON] = "a\\t\\\\\\\"\\u003c\\u001b\ufffd\u00e9\ufffd\ufffd\ufffd",
		[ESCAPE_XML] = "a\ufffd\\&#34;&#60;\ufffd\ufffd\u00e9\ufffd\ufffd\ufffd",
	};

	for (size_t escape = 0; escape < ARRAY_SIZE(expected); escape++) {
		struct buf out = {};

		text__escape(&out, hostile, strlen(hostile), escape);
		EXPECT_STREQ(expected[escape], buf__text(&out));
		buf__exit(&out);
	}
}

TEST(cursor_stops_at_the_end)
{
	struct cursor cursor = cursor__over("\xe5\x8e\x26\x7f\x01\x02\x03", 7, !HOST_IS_BIG_ENDIAN);

	EXPECT_EQ(624485, cursor__uleb(&cursor));
	EXPECT_EQ(-1, cursor__sleb(&cursor));
	EXPECT_EQ(0x0102, cursor__u16(&cursor));
	EXPECT_FALSE(cursor.overrun);
	EXPECT_EQ(NULL, cursor__array(&cursor, BIT(61), 8));
	EXPECT_TRUE(cursor.overrun);
}

TEST(lists_keep_template_arguments_whole)
{
	struct list list = {};

	list__add_split(&list, "map<int, int>::find,operator<, main");
	ASSERT_EQ(3, list.nr);
	EXPECT_STREQ("map<int, int>::find", list.at[0]);
	EXPECT_STREQ("operator<", list.at[1]);
	EXPECT_STREQ("main", list.at[2]);
	list__exit(&list);
}

static void count_visit(void *context, size_t index, unsigned int worker)
{
	((u8 *)context)[index]++;
}

TEST(pool_visits_each_index_once)
{
	for (unsigned int nr_workers = 1; nr_workers <= 8; nr_workers *= 2) {
		struct pool *pool = pool__new(nr_workers);
		u8 visits[10007] = {};

		pool__for_each(pool, ARRAY_SIZE(visits), count_visit, visits);
		pool__delete(pool);
		for (size_t i = 0; i < ARRAY_SIZE(visits); i++)
			ASSERT_EQ(1, visits[i]);
	}
}

struct counted_task {
	struct task task;
	unsigned int run_count;
};

static void count_run(struct task *task, unsigned int worker)
{
	container_of(task, struct counted_task, task)->run_count++;
}

/* With one worker nothing runs until it waits, so every task is still queued at the cancel. */
TEST(pool_cancels_only_the_tasks_of_one_group)
{
	struct pool *pool = pool__new(1);
	struct task_group groups[2] = {};
	struct counted_task tasks[100] = {};

	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		tasks[i].task = (struct task){ .run = count_run, .group = &groups[i % 2] };
		pool__submit(pool, &tasks[i].task);
	}
	pool__cancel_group(pool, &groups[0]);
	pool__wait_group(pool, &groups[1]);
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		EXPECT_EQ(i % 2, tasks[i].run_count);
		EXPECT_TRUE(pool__is_done(pool, &tasks[i].task));
	}
	pool__delete(pool);
}

TEST_HARNESS_MAIN
