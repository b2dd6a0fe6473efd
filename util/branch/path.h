/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Chains of calls, interned: equal chains are one pointer, and NULL is the empty one. A call is an
 * address, with no name, or a location in a named function.
 */
#ifndef PERFX_BRANCH_PATH_H
#define PERFX_BRANCH_PATH_H

#include "util/branch/name.h"

/* Deeper chains keep their innermost calls. */
#define PATH_MAX_DEPTH 4096

struct call {
	const struct name *name;
	u64 at;
};

struct path {
	struct path *parent; /* the calls that led to this one */
	struct call call;
	u32 depth;
	u32 id;	    /* its index in the table */
	void *priv; /* for the table's owner; NULL at first */
	/* private */
	struct path *folded;
	struct path *first_child;
};

struct path_table {
	struct hash table;	 /* of those that are not the first child of their parent */
	u32 max_repeat;		 /* the longest run of calls that folding looks for repeats of */
	VEC(struct path *) list; /* by id; a parent precedes its children */
	struct arena first_children;
	/* Chains that are handled one after another start alike, so the last ones are kept. */
	VEC(struct path *) unpacked, packed;
	VEC(struct call) calls, scratch; /* those of @unpacked, and a copy to fold */
};

#define PATH_TABLE_INIT(longest_repeat) \
	((struct path_table){ HASH_OF(struct path), longest_repeat })

struct path *path_table__extend(struct path_table *paths, struct path *parent, struct call call);
/* Returns @path without recursion: where a run of calls is repeated at once, only one stays. */
struct path *path_table__fold(struct path_table *paths, struct path *path);
struct path *path_table__innermost(struct path_table *paths, struct path *path, u32 depth);
/* Replaces each of @weights, by id, with the sum of those before it in a depth-first walk. */
void path_table__sum_in_preorder(const struct path_table *paths, u64 *weights);
void path_table__exit(struct path_table *paths);

#endif
