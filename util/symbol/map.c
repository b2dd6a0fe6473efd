// SPDX-License-Identifier: GPL-2.0-only
/*
 * A persistent treap of disjoint ranges. Changing it copies only the path to the change, so every
 * older version stays valid, and a process with many maps costs O(log n) for each new one.
 * A node that was made in the current series of changes is in no older version, so it is not
 * copied.
 */
#include "util/symbol/map.h"

struct maps {
	u64 start, end;
	const struct map *map;
	const struct maps *below, *above;
	const void *series; /* that made it: the address of that series' first node */
};

struct editor {
	struct arena *arena;
	const void *series;
};

/* A hash of the address keeps the tree balanced, whatever the order of the maps. */
static u64 priority(const struct maps *node)
{
	u64 mixed = (node->start ^ node->start >> 32) * 0x9e3779b97f4a7c15ULL;

	mixed = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9ULL;
	return mixed ^ mixed >> 32;
}

static struct maps *copy(const struct maps *node, struct arena *arena)
{
	return arena__copy(arena, node, sizeof(*node));
}

static struct maps *get_writable(const struct maps *node, const struct editor *editor)
{
	struct maps *result =
		node->series == editor->series ? (struct maps *)node : copy(node, editor->arena);

	result->series = editor->series;
	return result;
}

/* All of @low lies below all of @high. */
static const struct maps *join(const struct maps *low, const struct maps *high,
			       const struct editor *editor)
{
	struct maps *root;

	if (!low || !high)
		return low ?: high;
	if (priority(low) > priority(high)) {
		root = get_writable(low, editor);
		root->above = join(root->above, high, editor);
	} else {
		root = get_writable(high, editor);
		root->below = join(low, root->below, editor);
	}
	return root;
}

/* The ranges that start below @address go to *@low, truncated there. The others go to *@high. */
static void split(const struct maps *node, u64 address, const struct maps **low,
		  const struct maps **high, const struct editor *editor)
{
	const struct maps *child;
	struct maps *root;

	if (!node) {
		*low = *high = NULL;
	} else if (node->start >= address) {
		split(node->below, address, low, &child, editor);
		*high = node;
		if (child == node->below)
			return;
		*high = root = get_writable(node, editor);
		root->below = child;
	} else {
		split(node->above, address, &child, high, editor);
		*low = node;
		if (child == node->above && node->end <= address)
			return;
		*low = root = get_writable(node, editor);
		root->above = child;
		root->end = min(root->end, address);
	}
}

/* The lowest range that ends above @address. */
static const struct maps *lowest_past(const struct maps *node, u64 address)
{
	const struct maps *found = NULL;

	while (node) {
		if (node->end <= address) {
			node = node->above;
		} else {
			found = node;
			node = node->start <= address ? NULL : node->below;
		}
	}
	return found;
}

const struct maps *maps__update(const struct maps *maps, u64 start, u64 end, const struct map *map,
				struct arena *arena, const void **series)
{
	const struct maps *overlapping = lowest_past(maps, end), *low, *hidden, *high, *middle;
	struct editor editor;
	struct maps *leaf;

	if (start >= end)
		return maps;
	leaf = copy(&(struct maps){ start, end, map }, arena);
	leaf->series = *series = *series ?: leaf;
	editor = (struct editor){ arena, *series };
	middle = map ? leaf : NULL;
	/* The remainder of a range that is overlapped has a new start, and so a new priority. */
	if (overlapping && overlapping->start < end)
		middle = join(middle,
			      copy(&(struct maps){ end, overlapping->end, overlapping->map,
						   .series = *series },
				   arena),
			      &editor);
	split(maps, start, &low, &high, &editor);
	split(high, end, &hidden, &high, &editor);
	return join(join(low, middle, &editor), high, &editor);
}

const struct maps *maps__set(const struct maps *maps, u64 start, u64 end, const struct map *map,
			     struct arena *arena)
{
	return maps__update(maps, start, end, map, arena, &(const void *){ NULL });
}

const struct maps *maps__transform(const struct maps *maps,
				   const struct map *(*replace)(const struct map *map,
								void *context),
				   void *context, struct arena *arena)
{
	struct maps node;

	if (!maps)
		return NULL;
	node = *maps;
	node.below = maps__transform(maps->below, replace, context, arena);
	node.map = replace(maps->map, context);
	node.above = maps__transform(maps->above, replace, context, arena);
	if (!memcmp(&node, maps, sizeof(node)))
		return maps;
	/* The original's arena may be freed, and its addresses then name other series. */
	node.series = NULL;
	return copy(&node, arena);
}

const struct map *maps__find(const struct maps *maps, u64 address)
{
	const struct maps *node = lowest_past(maps, address);

	return node && node->start <= address ? node->map : NULL;
}

const struct map *maps__find_covering(const struct maps *maps, u64 start, u64 end)
{
	const struct maps *node = lowest_past(maps, start);

	return node && node->start <= start && node->end >= end ? node->map : NULL;
}

const struct map *maps__floor(const struct maps *maps, u64 address)
{
	const struct map *found = NULL;

	while (maps) {
		found = maps->start <= address ? maps->map : found;
		maps = maps->start <= address ? maps->above : maps->below;
	}
	return found;
}
