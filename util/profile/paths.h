/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Resolved stacks. Every consumer shows less of a frame than its address: a function, a row of a
 * report, a pprof location. It numbers what it shows, and those numbers are the frame's names, one
 * for each level of inlining. A path is the names of a stack, so many stacks reduce to one path.
 *
 * Sorted, the paths are a call tree in preorder: each leaves the one before it at some depth, and
 * what follows are new nodes. That costs one lookup for each stack, where a trie costs one for each
 * frame.
 */
#ifndef PERFX_PROFILE_PATHS_H
#define PERFX_PROFILE_PATHS_H

#include "util/base/pool.h"
#include "util/symbol/frame.h"

#define NO_PATH_INDEX UINT32_MAX

DEFINE_VEC(name_ids, u32);

struct frame_naming {
	u32 self; /* any number of the consumer's, such as the name that gets the self cost */
	u32 nr;	  /* 0 if paths omit the frame */
	u32 at;	  /* its only name, or the index of the first of several in @inlined */
	_Atomic u32 first_range; /* private */
};

/* Zeroed is empty. */
struct frame_names {
	VEC(struct frame_naming) by_frame;
	struct name_ids inlined;
	VEC(const struct frame *) named; /* private */
};

/* A stack on its way into a path. The public struct perfx_path_item has the same layout. */
struct path_item {
	const struct stack *stack; /* may be NULL */
	u32 root;		   /* a name above the outermost frame, or NO_PATH_INDEX */
	/* The results. */
	u32 path;     /* its id */
	u32 self;     /* of the innermost frame that has a name, or 0 */
	u32 previous; /* the index of the preceding item of the path, or NO_PATH_INDEX */
};

/* Appends the names of @frame to @ids, innermost first. Returns its @self. */
typedef u32 name_frame_fn(void *context, const struct frame *frame, struct name_ids *ids);

/* Calls @name_frame, and appends to @inlined if that gives several names. */
void frame_naming__init(struct frame_naming *naming, struct name_ids *inlined,
			const struct frame *frame, name_frame_fn *name_frame, void *context);
/*
 * Replaces the content of @names with the frames of @items. @name_frame sees them on worker 0, in
 * the order of their first use, so the numbers that it assigns do not depend on timing.
 */
void frame_names__build(struct frame_names *names, struct frames *frames, struct pool *pool,
			const struct path_item *items, size_t nr_items, name_frame_fn *name_frame,
			void *context);
void frame_names__exit(struct frame_names *names);

static inline const u32 *frame_names__get(const struct frame_names *names,
					  const struct frame_naming *naming)
{
	return naming->nr == 1 ? &naming->at : &names->inlined.at[naming->at];
}

/* Appends the names of @stack to @ids, leaf first. */
static inline void frame_names__append(const struct frame_names *names, const struct stack *stack,
				       struct name_ids *ids)
{
	for (u32 depth = 0; depth < stack->nr; depth++) {
		const struct frame_naming *naming = &names->by_frame.at[stack->frames[depth]->id];

		vec__reserve(ids, naming->nr);
		for (u32 level = 0; level < naming->nr; level++)
			ids->at[ids->nr++] = frame_names__get(names, naming)[level];
	}
}

static inline void stack__prefetch(const struct stack *stack)
{
	for (size_t line = 0; stack && line < 3; line++)
		__builtin_prefetch((const u8 *)stack + line * CACHE_LINE_SIZE);
}

/* The public struct perfx_path has the same layout. */
struct call_path {
	u64 weight, baseline; /* the consumer's */
	u32 *names;	      /* root first, unless the paths are inverted */
	u32 depth;
	u32 nr_shared; /* once sorted: how many names at its start the preceding path has too */
	u32 id;	       /* paths are numbered from 0, in the order of their first items */
	u32 last_item; /* see path_item.previous */
};

/* Paths with different leaves differ, so each part can be filled by another worker. */
#define NR_PATH_PARTS 32

/* The public struct perfx_paths is the start of this. */
struct paths {
	struct call_path **at; /* by id, until they are sorted */
	size_t nr, cap;
	struct pool *pool;
	bool is_inverted; /* the leaf comes first */
	struct path_part {
		struct hash table;
	} __unshared parts[NR_PATH_PARTS];
};

struct paths *paths__new(struct pool *pool, bool is_inverted);
void paths__delete(struct paths *paths);

/* Returns the path of @ids, which it empties. */
struct call_path *paths__intern(struct paths *paths, struct name_ids *ids);
/* Finds the path of each item, on every worker. Only the first call links the items of a path. */
void paths__add_stacks(struct paths *paths, const struct frame_names *names,
		       struct path_item *items, size_t nr_items);
/* Orders the paths by @ranks, which has a distinct number for each name. */
void paths__sort(struct paths *paths, const u32 *ranks);

#endif
