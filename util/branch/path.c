// SPDX-License-Identifier: GPL-2.0-only
#include "util/branch/path.h"

static bool is_same_call(const struct call *a, const struct call *b)
{
	return a->at == b->at && a->name == b->name;
}

/* Most paths have only one child, which then needs no lookup in the hash table. */
struct path *path_table__extend(struct path_table *paths, struct path *parent, struct call call)
{
	const u64 key[] = { (uintptr_t)parent, (uintptr_t)call.name, call.at };
	struct path *path = parent ? parent->first_child : NULL;

	if (parent && !path)
		path = parent->first_child = arena__new(&paths->first_children, struct path);
	else if (!parent || !is_same_call(&path->call, &call))
		path = hash__intern_words(
			&paths->table, hash__mix(hash__mix(hash__mix(0, key[0]), key[1]), key[2]),
			key, sizeof(key));
	if (!path->depth) {
		*path = (struct path){ parent, call, parent ? parent->depth + 1 : 1,
				       paths->list.nr };
		vec__push(&paths->list, path);
	}
	return path;
}

/* Returns the calls of @path, the outermost first. */
static const struct call *unpack(struct path_table *paths, struct path *path)
{
	size_t nr_known = paths->unpacked.nr;
	u32 depth = path->depth;

	vec__extend(&paths->unpacked, depth);
	vec__extend(&paths->calls, depth);
	paths->unpacked.nr = depth;
	for (; depth-- && (depth >= nr_known || paths->unpacked.at[depth] != path);
	     path = path->parent) {
		paths->unpacked.at[depth] = path;
		paths->calls.at[depth] = path->call;
	}
	return paths->calls.at;
}

static struct path *pack(struct path_table *paths, const struct call *calls, u32 nr)
{
	struct path *path = NULL;

	vec__extend(&paths->packed, nr);
	for (u32 i = 0; i < nr; i++) {
		struct path **last = &paths->packed.at[i];

		if (!*last || (*last)->parent != path || !is_same_call(&(*last)->call, &calls[i]))
			*last = path_table__extend(paths, path, calls[i]);
		path = *last;
	}
	return path;
}

/* Comparing from the end lets a mismatch rule out every start up to it. Returns what is left. */
static u32 drop_repeats(struct call *calls, u32 nr, u32 length)
{
	for (u32 start = 0; start + 2 * length <= nr;) {
		struct call *first = calls + start, *second = first + length;
		u32 unmatched = length;

		while (unmatched && is_same_call(&first[unmatched - 1], &second[unmatched - 1]))
			unmatched--;
		start += unmatched;
		if (!unmatched) {
			nr -= length;
			memmove(second, second + length, (nr - start - length) * sizeof(*calls));
		}
	}
	return nr;
}

static bool ends_in_recursion(const struct call *calls, u32 nr)
{
	for (u32 i = 0; i < nr - 1; i++)
		if (is_same_call(&calls[i], &calls[nr - 1]))
			return true;
	return false;
}

struct path *path_table__fold(struct path_table *paths, struct path *path)
{
	const struct call *calls;
	u32 nr;

	if (!path || path->folded)
		return path ? path->folded : NULL;
	nr = min(path->depth, PATH_MAX_DEPTH);
	calls = unpack(paths, path) + path->depth - nr;
	/* A call that is made only once is in no repeat. */
	if (nr == path->depth && !ends_in_recursion(calls, nr)) {
		struct path *parent = path_table__fold(paths, path->parent);

		return path->folded = parent == path->parent ?
					      path :
					      path_table__extend(paths, parent, path->call);
	}
	vec__extend(&paths->scratch, nr);
	memcpy(paths->scratch.at, calls, nr * sizeof(*calls));
	for (u32 length = 1; length <= min(paths->max_repeat, nr / 2); length++)
		nr = drop_repeats(paths->scratch.at, nr, length);
	return path->folded = nr == path->depth ? path : pack(paths, paths->scratch.at, nr);
}

struct path *path_table__innermost(struct path_table *paths, struct path *path, u32 depth)
{
	if (!path || path->depth <= depth)
		return path;
	return pack(paths, unpack(paths, path) + path->depth - depth, depth);
}

void path_table__sum_in_preorder(const struct path_table *paths, u64 *weights)
{
	size_t nr = paths->list.nr;
	/* First the sum of each subtree, and later the position of its next child. */
	u64 *sums = mem__zalloc(nr + 1, sizeof(u64));

	for (size_t id = nr; id--;) {
		const struct path *path = paths->list.at[id];

		sums[id] += weights[id];
		sums[path->parent ? path->parent->id : nr] += sums[id];
	}
	sums[nr] = 0;
	for (size_t id = 0; id < nr; id++) {
		const struct path *path = paths->list.at[id];
		u64 *next = &sums[path->parent ? path->parent->id : nr], start = *next;

		*next += sums[id];
		sums[id] = start + weights[id];
		weights[id] = start;
	}
	free(sums);
}

void path_table__exit(struct path_table *paths)
{
	hash__exit(&paths->table);
	arena__exit(&paths->first_children);
	vec__exit(&paths->list);
	vec__exit(&paths->unpacked);
	vec__exit(&paths->packed);
	vec__exit(&paths->calls);
	vec__exit(&paths->scratch);
}
