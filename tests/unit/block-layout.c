// SPDX-License-Identifier: GPL-2.0-only
#include "util/pgo/propeller/block-layout.h"

#include "tests/support/unit.h"

#define MAX_BLOCKS 60

struct rating {
	double score;
	u64 fall_through_count;
};

/* The definition of the ext-TSP score, with no care for speed. */
static struct rating rate_order(const struct block_graph *graph, const u32 *order)
{
	s64 offsets[MAX_BLOCKS], positions[MAX_BLOCKS], offset = 0;
	struct rating rating = {};

	for (size_t i = 0; i < graph->sizes.nr; offset += graph->sizes.at[order[i++]]) {
		offsets[order[i]] = offset;
		positions[order[i]] = i;
	}
	vec__for_each(edge, &graph->edges) {
		s64 distance =
			offsets[edge->to] - offsets[edge->from] - graph->sizes.at[edge->from];

		if (edge->can_fall_through && positions[edge->to] == positions[edge->from] + 1) {
			rating.score += 10.0 * edge->count;
			rating.fall_through_count += edge->count;
		} else if (distance >= 0 && distance < 1024) {
			rating.score += edge->count * (1 - distance / 1024.0);
		} else if (distance < 0 && distance > -680) {
			rating.score += edge->count * (1 + distance / 680.0);
		}
	}
	return rating;
}

/* Tries every order of the blocks from position @first on. */
static double find_best_score(const struct block_graph *graph, u32 *order, size_t first)
{
	double best = first < graph->sizes.nr ? 0 : rate_order(graph, order).score;

	for (size_t i = first; i < graph->sizes.nr; i++) {
		u32 block = order[i];
		double score;

		order[i] = order[first];
		order[first] = block;
		score = find_best_score(graph, order, first + 1);
		best = score > best ? score : best;
		order[first] = order[i];
		order[i] = block;
	}
	return best;
}

static struct block_graph make_graph(u32 nr_blocks, u64 *state)
{
	struct block_graph graph = {};

	for (u32 from = 0; from < nr_blocks; from++) {
		vec__push(&graph.sizes, unit__random(state) % 200);
		for (u32 to = 0; to < nr_blocks; to++)
			if (unit__random(state) % nr_blocks < 2)
				vec__push(&graph.edges,
					  (struct block_edge){ from, to,
							       1 + unit__random(state) % 1000,
							       unit__random(state) % 8 != 0 });
	}
	return graph;
}

TEST(a_layout_is_a_permutation_that_is_no_worse_than_the_present_order)
{
	u64 state = 1;

	for (u32 round = 0; round < 240; round++) {
		struct block_graph graph = make_graph(1 + round % MAX_BLOCKS, &state);
		u32 order[MAX_BLOCKS], present[MAX_BLOCKS];
		u64 listed = 0;

		block_graph__lay_out(&graph, order);
		for (u32 i = 0; i < graph.sizes.nr; i++) {
			present[i] = i;
			listed |= BIT(order[i]);
		}
		EXPECT_EQ(0, order[0]);
		ASSERT_EQ(BIT(graph.sizes.nr) - 1, listed);
		EXPECT_TRUE(rate_order(&graph, order).score + 1e-6 >=
			    rate_order(&graph, present).score);
		EXPECT_GE(rate_order(&graph, order).fall_through_count,
			  rate_order(&graph, present).fall_through_count);
		vec__exit(&graph.sizes);
		vec__exit(&graph.edges);
	}
}

TEST(small_layouts_are_within_one_percent_of_the_optimum)
{
	double actual = 0, optimum = 0;
	u64 state = 2;

	for (u32 round = 0; round < 100; round++) {
		struct block_graph graph = make_graph(7, &state);
		u32 order[MAX_BLOCKS];

		block_graph__lay_out(&graph, order);
		actual += rate_order(&graph, order).score;
		optimum += find_best_score(&graph, order, 1);
		vec__exit(&graph.sizes);
		vec__exit(&graph.edges);
	}
	EXPECT_GE((int)(1000 * actual / optimum), 990);
}

TEST(a_function_follows_its_main_caller_unless_it_would_dilute_it)
{
	/* Function 4 is large and cold, and 5 is too large for any cluster. */
	static const struct function_weight functions[] = {
		{ 100, 1000 }, { 100, 5000 },	{ 100, 9000 },
		{ 100, 4000 }, { 100000, 100 }, { 3 * MiB, 60 * MiB },
	};
	static const u32 expected[] = { 1, 0, 2, 3, 5, 4 };
	struct block_edge calls[] = {
		{ 0, 2, 50 }, { 1, 0, 1 }, { 2, 4, 1 }, { 2, 5, 9 }, { 3, 2, 10 }
	};
	u32 order[ARRAY_SIZE(functions)];

	function_order__compute(functions, ARRAY_SIZE(functions),
				&(struct block_edges){ calls, ARRAY_SIZE(calls) }, order);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		EXPECT_EQ(expected[i], order[i]);
}

TEST_HARNESS_MAIN
