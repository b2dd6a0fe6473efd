// SPDX-License-Identifier: GPL-2.0-only
/*
 * Workers first take ranges of the items, and assign each item to a part by its leaf. They then
 * take parts, and intern the paths of each without a lock. Last, worker 0 numbers the new paths.
 */
#include "util/profile/paths.h"

#include "util/base/parallel-sort.h"

#define ITEMS_PER_RANGE	  4096
#define PREFETCH_DISTANCE 4UL

DEFINE_VEC(item_indexes, u32);

static size_t count_ranges(size_t nr_items)
{
	return (nr_items + ITEMS_PER_RANGE - 1) / ITEMS_PER_RANGE;
}

static size_t get_range_end(size_t range, size_t nr_items)
{
	return min((range + 1) * ITEMS_PER_RANGE, nr_items);
}

void frame_naming__init(struct frame_naming *naming, struct name_ids *inlined,
			const struct frame *frame, name_frame_fn *name_frame, void *context)
{
	naming->at = inlined->nr;
	naming->self = name_frame(context, frame, inlined);
	naming->nr = inlined->nr - naming->at;
	if (naming->nr == 1)
		naming->at = inlined->at[--inlined->nr];
}

struct frame_search {
	struct frame_names *names;
	const struct path_item *items;
	size_t nr_items;
	VEC(const struct frame *) *found; /* by range: those that no earlier one was seen to have */
};

/* Earlier ranges have greater marks, so that 0 is free to mean none. */
static u32 get_mark(size_t range)
{
	return UINT32_MAX - range;
}

static inline bool claim_frame(struct frame_naming *naming, size_t range)
{
	u32 mark = atomic_load_explicit(&naming->first_range, memory_order_relaxed);

	while (unlikely(mark < get_mark(range)))
		if (atomic_compare_exchange_weak(&naming->first_range, &mark, get_mark(range)))
			return true;
	return false;
}

static void find_frames(void *context, size_t range, unsigned int)
{
	const struct frame_search *search = context;
	size_t end = get_range_end(range, search->nr_items);

	for (size_t i = range * ITEMS_PER_RANGE; i < end; i++) {
		const struct stack *stack = search->items[i].stack;

		stack__prefetch(search->items[min(i + 2 * PREFETCH_DISTANCE, end - 1)].stack);
		for (u32 depth = 0; stack && depth < stack->nr; depth++) {
			const struct frame *frame = stack->frames[depth];

			if (claim_frame(&search->names->by_frame.at[frame->id], range))
				vec__push(&search->found[range], frame);
		}
	}
}

static void demangle_frame(void *frames, size_t index, unsigned int)
{
	frame__symbol_name(((const struct frame **)frames)[index]);
}

void frame_names__build(struct frame_names *names, struct frames *frames, struct pool *pool,
			const struct path_item *items, size_t nr_items, name_frame_fn *name_frame,
			void *context)
{
	struct frame_search search = { names, items, nr_items,
				       mem__zalloc(count_ranges(nr_items), sizeof(*search.found)) };

	vec__for_each(frame, &names->named)
		names->by_frame.at[(*frame)->id].first_range = 0;
	names->named.nr = names->inlined.nr = 0;
	vec__extend(&names->by_frame, frames__nr_frames(frames));
	pool__for_each(pool, count_ranges(nr_items), find_frames, &search);
	for (size_t range = 0; range < count_ranges(nr_items); range++) {
		vec__for_each(frame, &search.found[range])
			if (names->by_frame.at[(*frame)->id].first_range == get_mark(range))
				vec__push(&names->named, *frame);
		vec__exit(&search.found[range]);
	}
	free(search.found);
	pool__for_each(pool, names->named.nr, demangle_frame, names->named.at);
	vec__for_each(frame, &names->named)
		frame_naming__init(&names->by_frame.at[(*frame)->id], &names->inlined, *frame,
				   name_frame, context);
}

void frame_names__exit(struct frame_names *names)
{
	vec__exit(&names->by_frame);
	vec__exit(&names->inlined);
	vec__exit(&names->named);
}

struct paths *paths__new(struct pool *pool, bool is_inverted)
{
	struct paths *paths = mem__zalloc_lines(sizeof(*paths));

	paths->pool = pool;
	paths->is_inverted = is_inverted;
	for (size_t part = 0; part < NR_PATH_PARTS; part++)
		paths->parts[part].table = HASH_OF(struct call_path);
	return paths;
}
EXPORT_AS(perfx_paths__new, paths__new);

void paths__delete(struct paths *paths)
{
	for (size_t part = 0; part < NR_PATH_PARTS; part++)
		hash__exit(&paths->parts[part].table);
	vec__exit(paths);
	free(paths);
}
EXPORT_AS(perfx_paths__delete, paths__delete);

/* A new path has no id yet. */
static struct call_path *intern_path(struct hash *table, struct name_ids *ids)
{
	struct call_path *path = hash__intern(table, ids->at, ids->nr * sizeof(u32), NULL);

	if (!path->names)
		*path = (struct call_path){ .names = (u32 *)hash__key(table, path),
					    .depth = ids->nr,
					    .id = NO_PATH_INDEX,
					    .last_item = NO_PATH_INDEX };
	ids->nr = 0;
	return path;
}

static u32 get_id(struct paths *paths, struct call_path *path)
{
	if (path->id == NO_PATH_INDEX) {
		path->id = paths->nr;
		vec__push(paths, path);
	}
	return path->id;
}

struct call_path *paths__intern(struct paths *paths, struct name_ids *ids)
{
	u32 leaf = ids->nr ? ids->at[paths->is_inverted ? 0 : ids->nr - 1] : NO_PATH_INDEX;
	struct call_path *path = intern_path(&paths->parts[leaf % NR_PATH_PARTS].table, ids);

	get_id(paths, path);
	return path;
}
EXPORT_AS(perfx_paths__intern, paths__intern);

struct reduction {
	struct paths *paths;
	const struct frame_names *names;
	struct path_item *items;
	size_t nr_items;
	struct item_indexes (*members)[NR_PATH_PARTS]; /* by range */
	struct call_path **found;		       /* by item */
};

/* Sets @item->self, and returns the innermost name of its path. */
static u32 find_leaf(const struct frame_names *names, struct path_item *item)
{
	for (u32 depth = 0; item->stack && depth < item->stack->nr; depth++) {
		const struct frame_naming *naming =
			&names->by_frame.at[item->stack->frames[depth]->id];

		if (naming->nr) {
			item->self = naming->self;
			return *frame_names__get(names, naming);
		}
	}
	item->self = 0;
	return item->root;
}

static void partition_range(void *context, size_t range, unsigned int)
{
	const struct reduction *reduction = context;
	size_t end = get_range_end(range, reduction->nr_items);

	for (size_t i = range * ITEMS_PER_RANGE; i < end; i++) {
		u32 leaf = find_leaf(reduction->names, &reduction->items[i]);

		__builtin_prefetch(reduction->items[min(i + 4 * PREFETCH_DISTANCE, end - 1)].stack);
		vec__push(&reduction->members[range][leaf % NR_PATH_PARTS], i);
	}
}

static void make_key(const struct reduction *reduction, const struct path_item *item,
		     struct name_ids *key)
{
	if (item->stack)
		frame_names__append(reduction->names, item->stack, key);
	if (item->root != NO_PATH_INDEX)
		vec__push(key, item->root);
	for (size_t i = 0; !reduction->paths->is_inverted && i < key->nr / 2; i++) {
		u32 name = key->at[i];

		key->at[i] = key->at[key->nr - 1 - i];
		key->at[key->nr - 1 - i] = name;
	}
}

static void fill_part(void *context, size_t part, unsigned int)
{
	const struct reduction *reduction = context;
	struct item_indexes members __cleanup(vec__cleanup) = {};
	struct name_ids key __cleanup(vec__cleanup) = {};
	struct path_item *items = reduction->items;

	for (size_t range = 0; range < count_ranges(reduction->nr_items); range++) {
		vec__for_each(index, &reduction->members[range][part])
			vec__push(&members, *index);
		vec__exit(&reduction->members[range][part]);
	}
	for (size_t i = 0; i < members.nr; i++) {
		u32 index = members.at[i];
		struct call_path *path;

		if (i + 4 * PREFETCH_DISTANCE < members.nr) {
			__builtin_prefetch(&items[members.at[i + 4 * PREFETCH_DISTANCE]]);
			stack__prefetch(items[members.at[i + PREFETCH_DISTANCE]].stack);
		}
		make_key(reduction, &items[index], &key);
		path = intern_path(&reduction->paths->parts[part].table, &key);
		items[index].previous = path->last_item;
		path->last_item = index;
		reduction->found[index] = path;
	}
}

void paths__add_stacks(struct paths *paths, const struct frame_names *names,
		       struct path_item *items, size_t nr_items)
{
	struct reduction reduction = {
		paths,
		names,
		items,
		nr_items,
		mem__zalloc(count_ranges(nr_items), sizeof(*reduction.members)),
		mem__resize(NULL, nr_items, sizeof(*reduction.found)),
	};

	pool__for_each(paths->pool, count_ranges(nr_items), partition_range, &reduction);
	pool__for_each(paths->pool, NR_PATH_PARTS, fill_part, &reduction);
	for (size_t i = 0; i < nr_items; i++) {
		__builtin_prefetch(
			&reduction.found[min(i + 4 * PREFETCH_DISTANCE, nr_items - 1)]->id);
		items[i].path = get_id(paths, reduction.found[i]);
	}
	free(reduction.members);
	free(reduction.found);
}

static u32 count_shared(const struct call_path *a, const struct call_path *b)
{
	u32 nr = 0;

	while (nr < a->depth && nr < b->depth && a->names[nr] == b->names[nr])
		nr++;
	return nr;
}

static int compare_paths(const void *left, const void *right, void *context)
{
	const struct call_path *a = *(const struct call_path *const *)left;
	const struct call_path *b = *(const struct call_path *const *)right;
	const u32 *ranks = context;
	u32 depth = count_shared(a, b);

	if (depth == a->depth || depth == b->depth)
		return compare(a->depth, b->depth);
	return compare(ranks[a->names[depth]], ranks[b->names[depth]]);
}

static void set_nr_shared(void *context, size_t index, unsigned int)
{
	struct call_path **list = context;

	list[index]->nr_shared = index ? count_shared(list[index - 1], list[index]) : 0;
}

void paths__sort(struct paths *paths, const u32 *ranks)
{
	pool__sort(paths->pool, paths->at, paths->nr, compare_paths, (void *)ranks);
	pool__for_each(paths->pool, paths->nr, set_nr_shared, paths->at);
}
EXPORT_AS(perfx_paths__sort, paths__sort);
