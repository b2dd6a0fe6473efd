// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ext-TSP score (Newell and Pupyrev, "Improved Basic Block Reordering") values an order of
 * blocks by its edges. One that falls through is worth ten times its count. A jump is worth up to
 * its count, and less the further it goes, as it is then less likely to stay in the same cache
 * lines.
 *
 * The best order is NP-hard to find, so this is a local search. Its one move cuts the order in
 * three positions and swaps the two segments between them, which changes only three pairs of
 * neighbours:
 *
 *	A | B | C | D	->	A | C | B | D
 *
 * To make an edge fall through fixes two of the cuts. The third is chosen by the fall-throughs
 * alone, which takes constant time for each candidate, and only then is the whole score computed.
 * The search runs twice: from the present order, and from chains that the heaviest edges form.
 */
#include "util/pgo/propeller/block-layout.h"

#define FALL_THROUGH_FACTOR   10.0
#define MAX_FORWARD_DISTANCE  1024.0
#define MAX_BACKWARD_DISTANCE 680.0

/* Bounds one search, in visits of blocks and edges. Only thousands of hot blocks reach it. */
#define MAX_SEARCH_STEPS (1LL << 25)
#define MIN_IMPROVEMENT	 (1 + 1e-9) /* more than rounding can give */
#define NO_BLOCK	 UINT32_MAX

/* An order, and what follows from it. */
struct layout {
	u32 *order;	 /* followed by NO_BLOCK */
	u32 *positions;	 /* by block */
	u64 *cut_counts; /* by position: the count that falls through into it */
	u64 *offsets;	 /* by block, in bytes */
	double score;
	u64 fall_through_count;
};

struct search {
	const struct block_graph *graph;
	u32 nr_blocks;
	struct block_edges direct_edges; /* those that can fall through, of which a block has few */
	u32 *first_edges;		 /* among those, by block, and one past the last */
	struct block_edges by_count;	 /* the heaviest first */
	struct layout current, candidate;
	s64 steps_left;
};

/* Swaps the blocks at positions [start, middle) with those at [middle, end). */
struct move {
	u32 start, middle, end;
};

static void layout__init(struct layout *layout, u32 nr_blocks)
{
	*layout = (struct layout){ mem__zalloc(nr_blocks + 1, sizeof(u32)),
				   mem__zalloc(nr_blocks, sizeof(u32)),
				   mem__zalloc(nr_blocks + 1, sizeof(u64)),
				   mem__zalloc(nr_blocks, sizeof(u64)) };
	layout->order[nr_blocks] = NO_BLOCK;
}

static void layout__exit(struct layout *layout)
{
	free(layout->order);
	free(layout->positions);
	free(layout->cut_counts);
	free(layout->offsets);
}

/* Computes the other members from the order. */
static void layout__evaluate(struct layout *layout, const struct block_graph *graph)
{
	u64 offset = 0, fall_through_count = 0;
	double jump_score = 0;

	for (u32 i = 0; i < graph->sizes.nr; i++) {
		layout->positions[layout->order[i]] = i;
		layout->offsets[layout->order[i]] = offset;
		layout->cut_counts[i] = 0;
		offset += graph->sizes.at[layout->order[i]];
	}
	vec__for_each(edge, &graph->edges) {
		s64 distance = layout->offsets[edge->to] - layout->offsets[edge->from] -
			       graph->sizes.at[edge->from];
		double share = 1 - distance * (distance < 0 ? -1 / MAX_BACKWARD_DISTANCE :
							      1 / MAX_FORWARD_DISTANCE);

		if (edge->can_fall_through &&
		    layout->positions[edge->to] == layout->positions[edge->from] + 1) {
			fall_through_count += edge->count;
			layout->cut_counts[layout->positions[edge->to]] = edge->count;
		} else if (share > 0) {
			jump_score += share * edge->count;
		}
	}
	layout->fall_through_count = fall_through_count;
	layout->score = FALL_THROUGH_FACTOR * fall_through_count + jump_score;
}

/* The count that would fall through if the block at position @to came after the one at @from. */
static s64 get_fall_through_count(const struct search *search, u32 from, u32 to)
{
	const u32 *order = search->current.order;
	const struct block_edge *edges = search->direct_edges.at;

	for (u32 i = search->first_edges[order[from]]; i < search->first_edges[order[from] + 1];
	     i++) {
		if (edges[i].to == order[to])
			return edges[i].count;
	}
	return 0;
}

/* The count that a cut before @position loses. */
static s64 get_cut_count(const struct search *search, u32 position)
{
	return search->current.cut_counts[position];
}

static s64 compute_fall_through_gain(const struct search *search, struct move move)
{
	return get_fall_through_count(search, move.start - 1, move.middle) +
	       get_fall_through_count(search, move.end - 1, move.start) +
	       get_fall_through_count(search, move.middle - 1, move.end) -
	       get_cut_count(search, move.start) - get_cut_count(search, move.middle) -
	       get_cut_count(search, move.end);
}

/* Makes @move if it raises the score, and returns whether it did. */
static bool try_move(struct search *search, struct move move)
{
	struct layout current = search->current;
	u32 *order = search->candidate.order, nr_first = move.middle - move.start,
	    nr_second = move.end - move.middle;

	memcpy(order, current.order, search->nr_blocks * sizeof(*order));
	memcpy(order + move.start, current.order + move.middle, nr_second * sizeof(*order));
	memcpy(order + move.start + nr_second, current.order + move.start,
	       nr_first * sizeof(*order));
	layout__evaluate(&search->candidate, search->graph);
	search->steps_left -= search->nr_blocks + search->graph->edges.nr;
	if (search->candidate.score <= current.score * MIN_IMPROVEMENT)
		return false;
	search->current = search->candidate;
	search->candidate = current;
	return true;
}

/* The best move so far. Of equal ones the first stays. */
struct best_move {
	struct move move;
	s64 gain;
};

static void offer_move(const struct search *search, struct best_move *best, struct move move)
{
	s64 gain = compute_fall_through_gain(search, move);

	if (gain > best->gain)
		*best = (struct best_move){ move, gain };
}

/* Tries to put the block at position @head right after the one before position @tail_end. */
static bool try_joining(struct search *search, u32 tail_end, u32 head)
{
	struct best_move best = { .gain = -1 };

	if (!head || head == tail_end)
		return false;
	search->steps_left -= search->nr_blocks;
	for (u32 middle = head + 1; middle < tail_end; middle++)
		offer_move(search, &best, (struct move){ head, middle, tail_end });
	if (tail_end < head) {
		for (u32 end = head + 1; end <= search->nr_blocks; end++)
			offer_move(search, &best, (struct move){ tail_end, head, end });
		for (u32 start = tail_end - 1; start; start--)
			offer_move(search, &best, (struct move){ start, tail_end, head });
	}
	return best.gain >= 0 && try_move(search, best.move);
}

/* Makes @edge fall through, or else brings the runs of fall-throughs at its ends together. */
static bool try_edge(struct search *search, const struct block_edge *edge)
{
	u32 tail_end = search->current.positions[edge->from] + 1,
	    head = search->current.positions[edge->to];
	u32 run_end = tail_end, run_start = head;

	if (edge->from == edge->to || head == tail_end)
		return false;
	if (try_joining(search, tail_end, head))
		return true;
	while (run_end < search->nr_blocks && get_cut_count(search, run_end))
		run_end++;
	while (run_start && get_cut_count(search, run_start))
		run_start--;
	return (run_end != tail_end || run_start != head) &&
	       try_joining(search, run_end, run_start);
}

static void improve_layout(struct search *search)
{
	bool has_improved;

	search->steps_left = MAX_SEARCH_STEPS;
	do {
		has_improved = false;
		vec__for_each(edge, &search->by_count)
			if (search->steps_left > 0)
				has_improved |= try_edge(search, edge);
	} while (has_improved);
}

/* Of a block in a chain. */
struct chain_link {
	u32 next;
	u32 other_end; /* valid in the first block and in the last */
	bool has_previous;
};

/* Links blocks by their heaviest edges. The chains keep the present order of their first blocks. */
static void order_by_chains(struct search *search)
{
	struct chain_link *links = mem__zalloc(search->nr_blocks, sizeof(*links));
	u32 *order = search->current.order;

	for (u32 i = 0; i < search->nr_blocks; i++)
		links[i] = (struct chain_link){ NO_BLOCK, i };
	vec__for_each(edge, &search->by_count) {
		struct chain_link *from = &links[edge->from], *to = &links[edge->to];
		u32 first = from->other_end, last = to->other_end;

		if (!edge->can_fall_through || !edge->to || from->next != NO_BLOCK ||
		    to->has_previous || first == edge->to)
			continue;
		from->next = edge->to;
		to->has_previous = true;
		links[first].other_end = last;
		links[last].other_end = first;
	}
	for (u32 i = 0; i < search->nr_blocks; i++)
		for (u32 block = i; !links[i].has_previous && block != NO_BLOCK;
		     block = links[block].next)
			*order++ = block;
	free(links);
}

static int compare_counts(const void *left, const void *right)
{
	const struct block_edge *a = left, *b = right;

	return compare(b->count, a->count) ?: compare(a->from, b->from) ?: compare(a->to, b->to);
}

static void search__init(struct search *search, const struct block_graph *graph)
{
	*search = (struct search){ graph, graph->sizes.nr,
				   .first_edges = mem__zalloc(graph->sizes.nr + 1, sizeof(u32)) };
	vec__for_each(edge, &graph->edges) {
		vec__push(&search->by_count, *edge);
		if (edge->can_fall_through) {
			vec__push(&search->direct_edges, *edge);
			search->first_edges[edge->from + 1]++;
		}
	}
	for (u32 i = 0; i < search->nr_blocks; i++)
		search->first_edges[i + 1] += search->first_edges[i];
	vec__sort(&search->by_count, compare_counts);
	layout__init(&search->current, search->nr_blocks);
	layout__init(&search->candidate, search->nr_blocks);
}

static void search__exit(struct search *search)
{
	free(search->first_edges);
	vec__exit(&search->direct_edges);
	vec__exit(&search->by_count);
	layout__exit(&search->current);
	layout__exit(&search->candidate);
}

void block_graph__lay_out(const struct block_graph *graph, u32 *order)
{
	struct search search __cleanup(search__exit);
	const struct layout *layout = &search.current;
	u64 min_fall_through_count;
	double min_score;

	search__init(&search, graph);
	for (u32 i = 0; i < search.nr_blocks; i++)
		search.current.order[i] = i;
	layout__evaluate(&search.current, graph);
	min_fall_through_count = layout->fall_through_count;
	improve_layout(&search);
	memcpy(order, layout->order, search.nr_blocks * sizeof(*order));
	min_score = layout->score;

	order_by_chains(&search);
	layout__evaluate(&search.current, graph);
	improve_layout(&search);
	if (layout->score > min_score && layout->fall_through_count >= min_fall_through_count)
		memcpy(order, layout->order, search.nr_blocks * sizeof(*order));
}
