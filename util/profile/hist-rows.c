// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each path adds its cost to the row of its leaf and, for children, once to the row of each caller.
 * A row is a context together with the cells of one display frame.
 *
 * One path has rows of every kind, so it is the rows that are divided among tasks, by their frame's
 * cells. Each task reads all the paths, and skips the display frames that belong to another. The
 * paths are ordered by context, so that a display frame can cache its row.
 */
#include "util/profile/hist-rows.h"

#define PREFETCH_DISTANCE 8
/* With more, reading every path once for each part would cost more than their rows. */
#define MAX_ROW_PARTS 16

struct row_part {
	struct hash *tables; /* of struct hist_row, as hists->tables */
	struct arena arena;  /* of the rows' chains and sums */
} __unshared;

struct summation {
	struct hists *hists;
	const struct hash *contexts;
	struct hist_path **paths;
	size_t nr_paths;
	u8 *part_of_frame; /* by display frame */
};

/* One task's view of the path that it is adding. */
struct path_visit {
	const struct hists *hists;
	struct row_part *part;
	const struct hist_context *context;
	const struct hist_path *path;
};

/* A counting sort. */
static void order_paths(struct summation *summation)
{
	const struct hash *parts = summation->hists->paths;
	struct hist_context *context;
	struct hist_path *path;

	for (size_t part = 0; part < NR_PATH_PARTS; part++)
		hash__for_each(path, &parts[part])
			((struct hist_context *)hash__at(summation->contexts, path->context))
				->next_path++;
	hash__for_each(context, summation->contexts) {
		summation->nr_paths += context->next_path;
		context->next_path = summation->nr_paths - context->next_path;
	}
	summation->paths = mem__resize(NULL, summation->nr_paths, sizeof(*summation->paths));
	for (size_t part = 0; part < NR_PATH_PARTS; part++) {
		hash__for_each(path, &parts[part]) {
			context = hash__at(summation->contexts, path->context);
			path->event = context->event;
			summation->paths[context->next_path++] = path;
		}
	}
}

static void assign_parts(void *context, size_t shard, unsigned int)
{
	const struct summation *summation = context;
	const struct hists *hists = summation->hists;
	const struct display_frame *frame;

	hash__for_each(frame, &hists->display_frames.table.shards[shard].table)
		summation->part_of_frame[hash__id(frame)] =
			hash__code(frame->cells, hists->opts.keys->nr * sizeof(*frame->cells)) %
			hists->nr_row_parts;
}

static void find_row(const struct path_visit *visit, struct display_frame *frame)
{
	const struct hist_context *context = visit->context;
	struct hash *table = &visit->part->tables[context->hist - visit->hists->tables.at];
	size_t nr_keys = visit->hists->opts.keys->nr;
	const struct cell *cells[MAX_SORT_KEYS];
	bool is_new;

	for (size_t i = 0; i < nr_keys; i++)
		cells[i] = context->cells[i] ?: frame->cells[i];
	table->value_size = hist__get_row_size(context->hist);
	frame->context = context;
	frame->row = hash__intern(table, cells, nr_keys * sizeof(*cells), &is_new);
	frame__keep_lowest(&frame->row->frame, frame->frame);
	frame->row->cells = hash__key(table, frame->row);
	if (is_new && visit->hists->measure.size)
		frame->row->sums = arena__zalloc(&visit->part->arena, visit->hists->measure.size);
}

static inline struct hist_row *get_row(const struct path_visit *visit, u32 frame_id)
{
	struct display_frame *frame = display_frames__at(&visit->hists->display_frames, frame_id);

	if (unlikely(frame->context != visit->context))
		find_row(visit, frame);
	return frame->row;
}

/* Most rows have a chain or two, and there can be millions of rows: too many for malloc(). */
static inline void add_chain(struct hist_row *row, struct chain chain, struct arena *arena)
{
	size_t nr = row->nr_chains;

	if (!(nr & (nr - 1))) {
		struct chain *grown = arena__alloc(arena, max(2 * nr, 1) * sizeof(chain));

		row->chains = nr ? memcpy(grown, row->chains, nr * sizeof(chain)) : grown;
	}
	row->chains[row->nr_chains++] = chain;
}

static inline void add_children_cost(const struct path_visit *visit, struct hist_row *row,
				     u32 start)
{
	const struct hist_path *path = visit->path;
	size_t member = path->event - visit->context->hist->events.at;

	if (row->last_path == path)
		return;
	row->last_path = path;
	cost__add(&row->costs[member].children, path->cost);
	if (visit->hists->opts.chain_key && !member && path->nr)
		add_chain(row, (struct chain){ path, start }, &visit->part->arena);
}

static void add_self_cost(const struct path_visit *visit)
{
	const struct profile_measure *measure = &visit->hists->measure;
	const struct hist_path *path = visit->path;
	struct hist_row *row = get_row(visit, path__self(path));
	struct row_cost *cost = &row->costs[path->event - visit->context->hist->events.at];

	cost__add(&cost->self, path->cost);
	cost->kernel_period += path->self & 1 ? path->cost.period : 0;
	if (path->sums)
		measure->merge(row->sums, path->sums);
	if (path->sums && measure->exit)
		measure->exit(path->sums);
	/* As in perf, the row that a path ends in shows all of it, others from themselves on. */
	add_children_cost(visit, row, visit->hists->opts.callers_first ? path->nr - 1 : 0);
}

static void sum_part(void *context, size_t part, unsigned int)
{
	const struct summation *summation = context;
	const struct hist_opts *opts = &summation->hists->opts;
	struct path_visit visit = { summation->hists, &summation->hists->row_parts[part] };

	for (size_t index = 0; index < summation->nr_paths; index++) {
		const struct hist_path *path = visit.path = summation->paths[index];
		const u8 *ahead =
			(const u8 *)summation
				->paths[min(index + PREFETCH_DISTANCE, summation->nr_paths - 1)];

		__builtin_prefetch(ahead);
		__builtin_prefetch(ahead + CACHE_LINE_SIZE);
		visit.context = hash__at(summation->contexts, path->context);
		if (summation->part_of_frame[path__self(path)] == part)
			add_self_cost(&visit);
		for (u32 i = 0; opts->children && i < path->nr; i++) {
			u32 level = opts->callers_first ? path->nr - 1 - i : i;
			u32 frame_id = path->display_frames[level];

			if (summation->part_of_frame[frame_id] == part)
				add_children_cost(&visit, get_row(&visit, frame_id), level);
		}
	}
}

static void list_rows(struct hists *hists)
{
	struct hist_row *row;

	for (size_t part = 0; part < hists->nr_row_parts; part++)
		for (size_t i = 0; i < hists->tables.nr; i++)
			hash__for_each(row, &hists->row_parts[part].tables[i])
				vec__push(&hists->tables.at[i].rows, row);
}

void hists__sum_paths(struct hists *hists, const struct hash *contexts, struct pool *pool)
{
	struct summation summation = { hists, contexts,
				       .part_of_frame = mem__alloc(shared_hash__get_id_limit(
					       &hists->display_frames.table)) };

	hists->nr_row_parts = min(pool__nr_workers(pool), MAX_ROW_PARTS);
	hists->row_parts = mem__zalloc_lines(hists->nr_row_parts * sizeof(*hists->row_parts));
	for (size_t part = 0; part < hists->nr_row_parts; part++)
		hists->row_parts[part].tables =
			mem__zalloc_lines(hists->tables.nr * sizeof(struct hash));
	order_paths(&summation);
	pool__for_each(pool, NR_HASH_SHARDS, assign_parts, &summation);
	pool__for_each(pool, hists->nr_row_parts, sum_part, &summation);
	list_rows(hists);
	free(summation.paths);
	free(summation.part_of_frame);
}

void hists__free_rows(struct hists *hists)
{
	for (size_t part = 0; part < hists->nr_row_parts; part++) {
		struct hash *tables = hists->row_parts[part].tables;
		struct hist_row *row;

		for (size_t i = 0; i < hists->tables.nr; i++) {
			if (hists->measure.exit)
				hash__for_each(row, &tables[i])
					hists->measure.exit(row->sums);
			hash__exit(&tables[i]);
		}
		free(tables);
		arena__exit(&hists->row_parts[part].arena);
	}
	free(hists->row_parts);
}
