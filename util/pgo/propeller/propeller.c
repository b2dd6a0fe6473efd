// SPDX-License-Identifier: GPL-2.0-only
/* Chooses the hot blocks of each function that ran, and has them and the functions ordered. */
#include "util/pgo/propeller/propeller.h"

#define NOT_LISTED UINT32_MAX

struct layout_job {
	struct propeller_profile *profile;
	struct block_counts counts;
	const struct code *code;
	bool is_estimate;
	VEC(size_t) first_edges; /* by hot function, and one past the last */
};

static void find_hot_functions(struct layout_job *job)
{
	struct propeller_profile *profile = job->profile;
	const struct address_map *map = &profile->map;
	const struct block_edges *edges = &job->counts.edges;
	size_t edge_index = 0;

	profile->hot_indexes = mem__zalloc(map->functions.nr, sizeof(u32));
	vec__for_each(blocks, &map->functions) {
		struct function_layout function = { blocks };
		u32 end = blocks->first_block + blocks->nr_blocks;

		for (u32 i = blocks->first_block; i < end; i++)
			function.weight.executed_bytes +=
				job->counts.executions[i] * map->blocks.at[i].size;
		if (!function.weight.executed_bytes)
			continue;
		while (edge_index < edges->nr && edges->at[edge_index].from < blocks->first_block)
			edge_index++;
		vec__push(&job->first_edges, edge_index);
		vec__push(&profile->functions, function);
		profile->hot_indexes[blocks - map->functions.at] = profile->functions.nr;
	}
	vec__push(&job->first_edges, edges->nr);
}

/* Returns the flags that any block of @span has, or with @only_hot any block that ran. */
static u32 collect_flags(const struct layout_job *job, const struct block_span *span, bool only_hot)
{
	u32 flags = 0;

	for (u32 i = span->first_block; i < span->first_block + span->nr_blocks; i++)
		if (!only_hot || job->counts.executions[i])
			flags |= job->profile->map.blocks.at[i].flags;
	return flags;
}

/*
 * An estimate misses short blocks. On AArch64, clang cannot move the blocks of a jump table to the
 * cold part, and puts those that are not listed right after the entry.
 */
static bool can_split(const struct layout_job *job, const struct block_span *span)
{
	return !job->is_estimate &&
	       !(job->code->file->machine == EM_AARCH64 &&
		 (collect_flags(job, span, false) & BLOCK_HAS_INDIRECT_BRANCH));
}

/* Adds the entry and the blocks that ran. Sets @graph_indexes for each block of the function. */
static void build_graph(const struct layout_job *job, size_t index, struct block_graph *graph,
			u32 *graph_indexes)
{
	const struct block_span *span = job->profile->functions.at[index].blocks;

	for (u32 i = 0; i < span->nr_blocks; i++) {
		u32 block = span->first_block + i;
		bool is_hot = !i || job->counts.executions[block];

		graph_indexes[i] = is_hot ? graph->sizes.nr : NOT_LISTED;
		if (is_hot)
			vec__push(&graph->sizes, job->profile->map.blocks.at[block].size);
	}
	for (size_t i = job->first_edges.at[index]; i < job->first_edges.at[index + 1]; i++) {
		struct block_edge edge = job->counts.edges.at[i];

		if (edge.from - span->first_block >= span->nr_blocks)
			break;
		edge.from = graph_indexes[edge.from - span->first_block];
		edge.to = graph_indexes[edge.to - span->first_block];
		vec__push(&graph->edges, edge);
	}
}

static void add_block(struct function_layout *function, const struct basic_block *block,
		      struct hash *ids)
{
	bool is_new;

	/* The clones of a block have its id, which clang refuses to see twice. */
	hash__intern(ids, &block->id, sizeof(block->id), &is_new);
	if (is_new)
		vec__push(&function->block_ids, block->id);
	function->weight.size += block->size;
}

static void add_hot_blocks(const struct layout_job *job, size_t index, struct hash *ids)
{
	struct function_layout *function = &job->profile->functions.at[index];
	const struct basic_block *blocks =
		job->profile->map.blocks.at + function->blocks->first_block;
	u32 nr_blocks = function->blocks->nr_blocks;
	u32 *graph_indexes = mem__zalloc(3 * (size_t)nr_blocks, sizeof(u32));
	u32 *block_indexes = graph_indexes + nr_blocks, *order = block_indexes + nr_blocks;
	struct block_graph graph = {};

	build_graph(job, index, &graph, graph_indexes);
	for (u32 i = 0; i < nr_blocks; i++)
		if (graph_indexes[i] != NOT_LISTED)
			block_indexes[graph_indexes[i]] = i;
	block_graph__lay_out(&graph, order);
	for (u32 i = 0; i < graph.sizes.nr; i++)
		add_block(function, &blocks[block_indexes[order[i]]], ids);
	vec__exit(&graph.sizes);
	vec__exit(&graph.edges);
	free(graph_indexes);
}

/* An estimate tells nothing of the edges, so it leaves the blocks in their present order. */
static void lay_out_function(void *context, size_t index, unsigned int worker)
{
	const struct layout_job *job = context;
	struct function_layout *function = &job->profile->functions.at[index];
	const struct basic_block *blocks =
		job->profile->map.blocks.at + function->blocks->first_block;
	/* All landing pads must be in one section, so one that ran keeps the others hot. */
	u32 hot_flags = collect_flags(job, function->blocks, true) & BLOCK_IS_LANDING_PAD;
	bool is_split = can_split(job, function->blocks);
	struct hash ids __cleanup(hash__exit) = {};

	if (!job->is_estimate)
		add_hot_blocks(job, index, &ids);
	for (u32 i = 0; i < function->blocks->nr_blocks; i++) {
		if (hash__find(&ids, &blocks[i].id, sizeof(blocks[i].id)))
			continue;
		if (!is_split || (blocks[i].flags & hot_flags))
			add_block(function, &blocks[i], &ids);
		else
			function->has_cold_part = true;
	}
}

static void order_functions(struct propeller_profile *profile, const struct block_edges *all_calls)
{
	VEC(struct function_weight) weights __cleanup(vec__cleanup) = {};
	struct block_edges calls __cleanup(vec__cleanup) = {};

	vec__for_each(function, &profile->functions)
		vec__push(&weights, function->weight);
	vec__for_each(call, all_calls) {
		u32 caller = profile->hot_indexes[call->from],
		    callee = profile->hot_indexes[call->to];

		if (caller && callee)
			vec__push(&calls,
				  (struct block_edge){ caller - 1, callee - 1, call->count });
	}
	profile->order = mem__zalloc(weights.nr, sizeof(u32));
	function_order__compute(weights.at, weights.nr, &calls, profile->order);
}

void propeller_profile__lay_out(struct propeller_profile *profile,
				const struct context_counters *counters, struct pool *pool)
{
	struct layout_job job = { profile, .code = counters->program->code,
				  .is_estimate = counters->is_estimate };

	block_counts__init(&job.counts, &profile->map, job.code,
			   hash__at(&counters->by_context, 0));
	find_hot_functions(&job);
	pool__for_each(pool, profile->functions.nr, lay_out_function, &job);
	order_functions(profile, &job.counts.calls);
	block_counts__exit(&job.counts);
	vec__exit(&job.first_edges);
}

const char *propeller_profile__find_problem(const struct propeller_profile *profile, u64 address)
{
	const struct basic_block *block = address_map__find_block(&profile->map, address);
	u32 index = block ? profile->hot_indexes[block->function_index] : 0;

	return index ? profile->functions.at[index - 1].problem : "not in the address map";
}

void propeller_profile__exit(struct propeller_profile *profile)
{
	vec__for_each(function, &profile->functions) {
		vec__exit(&function->block_ids);
		vec__exit(&function->names);
	}
	vec__exit(&profile->functions);
	free(profile->hot_indexes);
	free(profile->order);
	address_map__exit(&profile->map);
}
