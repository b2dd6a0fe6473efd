// SPDX-License-Identifier: GPL-2.0-only
/*
 * A taken branch within a function is an edge, and a range adds one from each block that it passes
 * to the next. A call leaves its block only for a while, so it makes no edge in its function,
 * unless it ends the block: then the return stands for the fall-through.
 */
#include "util/pgo/propeller/propeller.h"

struct builder {
	struct block_counts *counts;
	const struct address_map *map;
	const struct code *code;
	u64 *fall_throughs; /* by block, to the next */
};

static u32 get_index(const struct builder *builder, const struct basic_block *block)
{
	return block - builder->map->blocks.at;
}

static void add_fall_throughs(struct builder *builder, const struct basic_block *first,
			      const struct basic_block *last, u64 count)
{
	for (const struct basic_block *block = first; block < last; block++)
		builder->fall_throughs[get_index(builder, block)] += count;
}

static void add_range(struct builder *builder, const struct counted_pair *range)
{
	const struct address_map *map = builder->map;
	const struct basic_block *first = address_map__find_target(map, range->from);
	const struct basic_block *last = address_map__find_block(map, range->to);

	if (!first || !last || first->function_index != last->function_index)
		return;
	for (const struct basic_block *block = first; block <= last; block++)
		builder->counts->executions[get_index(builder, block)] += range->count;
	add_fall_throughs(builder, first, last, range->count);
}

static void add_return(struct builder *builder, const struct counted_pair *branch,
		       const struct basic_block *target)
{
	const struct basic_block *caller = address_map__find_block(builder->map, branch->to - 1);

	/* The unwinder enters a landing pad, whatever lies before it. */
	if (caller && caller->function_index == target->function_index &&
	    (caller->flags & BLOCK_CAN_FALL_THROUGH) && !(target->flags & BLOCK_IS_LANDING_PAD))
		add_fall_throughs(builder, caller, target, branch->count);
}

static void add_branch(struct builder *builder, const struct counted_pair *branch)
{
	const struct basic_block *source = address_map__find_block(builder->map, branch->from);
	const struct basic_block *target = address_map__find_target(builder->map, branch->to);
	const struct instruction *insn = code__at(builder->code, branch->from);

	if (!target)
		return;
	if (code__is_return(builder->code, branch->from, branch->to)) {
		add_return(builder, branch, target);
	} else if (!source || !insn) {
		return;
	} else if (source->function_index != target->function_index) {
		vec__push(&builder->counts->calls,
			  (struct block_edge){ source->function_index, target->function_index,
					       branch->count });
	} else if (target->address == branch->to && insn->kind != INSN_CALL &&
		   insn->kind != INSN_RETURN) {
		vec__push(&builder->counts->edges,
			  (struct block_edge){ get_index(builder, source),
					       get_index(builder, target), branch->count,
					       insn->target == branch->to });
	}
}

static int compare_edges(const void *left, const void *right)
{
	const struct block_edge *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(a->to, b->to);
}

static void sort_and_merge(struct block_edges *edges)
{
	size_t nr = 0;

	vec__sort(edges, compare_edges);
	vec__for_each(edge, edges) {
		if (!nr || compare_edges(&edges->at[nr - 1], edge)) {
			edges->at[nr++] = *edge;
			continue;
		}
		edges->at[nr - 1].count += edge->count;
		edges->at[nr - 1].can_fall_through |= edge->can_fall_through;
	}
	edges->nr = nr;
}

void block_counts__init(struct block_counts *counts, const struct address_map *map,
			const struct code *code, const struct sample_counter *counter)
{
	struct builder builder = { counts, map, code, mem__zalloc(map->blocks.nr, sizeof(u64)) };

	*counts = (struct block_counts){ mem__zalloc(map->blocks.nr, sizeof(u64)) };
	vec__for_each(range, &counter->ranges)
		add_range(&builder, range);
	vec__for_each(branch, &counter->branches)
		add_branch(&builder, branch);
	for (u32 i = 0; i < map->blocks.nr; i++)
		if (builder.fall_throughs[i])
			vec__push(&counts->edges,
				  (struct block_edge){ i, i + 1, builder.fall_throughs[i], true });
	sort_and_merge(&counts->edges);
	sort_and_merge(&counts->calls);
	vec__for_each(edge, &counts->edges) {
		counts->executions[edge->from] = max(counts->executions[edge->from], edge->count);
		counts->executions[edge->to] = max(counts->executions[edge->to], edge->count);
	}
	free(builder.fall_throughs);
}

void block_counts__exit(struct block_counts *counts)
{
	free(counts->executions);
	vec__exit(&counts->edges);
	vec__exit(&counts->calls);
}
