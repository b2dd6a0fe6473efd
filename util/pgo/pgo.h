/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A compiler profile: for each function a tree, whose nodes are the function and those below it.
 *
 * In a plain profile a child is a copy that was inlined at a call, and totals include children.
 * In a profile of contexts a child is any callee as it ran for these callers, and stands alone.
 */
#ifndef PERFX_PGO_PGO_H
#define PERFX_PGO_PGO_H

#include "util/base/pool.h"
#include "util/pgo/program.h"

enum pgo_attribute {
	PGO_WAS_INLINED = 1 << 0,
	PGO_SHOULD_BE_INLINED = 1 << 1,
	PGO_COPIED_TO_BASE = 1 << 2,
};

struct pgo_entry {
	u64 location;
	const struct name *name; /* the callee; NULL for a line */
	union {
		u64 count;
		struct pgo_node *node;
	};
};

/* Sorted by location, then by GUID. Adding or removing one moves the others. */
struct pgo_entries {
	struct pgo_entry *at;
	u32 nr, cap;
};

struct pgo_node {
	const struct name *name;
	struct pgo_node *parent; /* NULL for a function's base profile */
	u64 location;		 /* of the call in @parent */
	u64 total, head;
	u64 checksum;
	struct pgo_entries lines; /* or probes */
	struct pgo_entries calls; /* each at the location of one of the lines */
	struct pgo_entries children;
	u8 attributes;
	bool has_samples;	   /* else it is only a link in others' contexts */
	struct pgo_node *moved_to; /* set by the pre-inliner once another node has its samples */
};

struct pgo_profile {
	struct hash bases; /* a name's pointer: its node, or NULL */
	struct arena arena;
	VEC(struct arena) merged_arenas;
	struct pool *pool; /* needed to write it for LLVM, and for contexts */
	bool has_probes;
	bool has_contexts;
	bool has_fs_discriminators;
	bool is_preinlined;
	bool is_nested; /* it was made from contexts */
};

DEFINE_VEC(pgo_nodes, struct pgo_node *);
/* The nodes of each function, by the id of its name. Many lists are empty. */
DEFINE_VEC(pgo_functions, struct pgo_nodes);

#define PGO_PREFETCH_DISTANCE 8

/*
 * Returns the node at @index, for a loop that moves by @step, which is 1 or -1. The nodes of a list
 * are scattered in memory, so this prefetches a later node, and the entries of a nearer one.
 */
static inline struct pgo_node *pgo_nodes__stream(const struct pgo_nodes *list, size_t index,
						 ssize_t step)
{
	size_t near = index + step * PGO_PREFETCH_DISTANCE,
	       far = near + step * PGO_PREFETCH_DISTANCE;

	if (far < list->nr) {
		__builtin_prefetch(list->at[far]);
		__builtin_prefetch(&list->at[far]->children);
		__builtin_prefetch(list->at[near]->lines.at);
		__builtin_prefetch(list->at[near]->children.at);
		__builtin_prefetch(list->at[near]->parent);
	}
	return list->at[index];
}

#define PGO_PROFILE_INIT ((struct pgo_profile){ HASH_OF(struct pgo_node *) })

void pgo_profile__exit(struct pgo_profile *profile);

/* Finds or adds a node. With no @parent it is a base, and @location is ignored. */
struct pgo_node *pgo_profile__node(struct pgo_profile *profile, struct pgo_node *parent,
				   u64 location, const struct name *name);
/* Likewise, and marks it as having samples. */
struct pgo_node *pgo_profile__add_node(struct pgo_profile *profile, struct pgo_node *parent,
				       u64 location, const struct name *name);
struct pgo_node *pgo_profile__find(const struct pgo_profile *profile, const struct pgo_node *parent,
				   u64 location, const struct name *name);
/* Hangs a detached @node, with all below it, where there is none yet. */
void pgo_profile__attach(struct pgo_profile *profile, struct pgo_node *parent, u64 location,
			 struct pgo_node *node);
void pgo_profile__detach(struct pgo_profile *profile, struct pgo_node *node);

/* Appends @parent's children, or the bases if it is NULL, in the order of pgo__call_rank(). */
void pgo_profile__list_children(const struct pgo_profile *profile, const struct pgo_node *parent,
				struct pgo_nodes *list);
/* Lists every node, level by level, and within a level in no fixed order. */
void pgo_profile__list_all(const struct pgo_profile *profile, struct pgo_nodes *list);
/* Likewise for each function, and within a level in the order of pgo_profile__list_children(). */
void pgo_profile__list_by_name(const struct pgo_profile *profile, struct pgo_functions *functions);
void pgo_nodes__drop_unsampled(struct pgo_nodes *list);
void pgo_functions__exit(struct pgo_functions *functions);
/* Lists what a file has at its top level, the greatest total first: bases, or contexts. */
void pgo_profile__list_top(const struct pgo_profile *profile, struct pgo_nodes *list);
/* Lists the copies that a file has inside @node, by location and name. A context has none. */
void pgo_profile__list_inlined(const struct pgo_profile *profile, const struct pgo_node *node,
			       struct pgo_nodes *list);
/* For sorting such lists: frame by frame from the outermost, by name and then by the call. */
int pgo_node__compare_contexts(const void *left, const void *right);

/* The count of a line, which is added if it is new. */
u64 *pgo_profile__line(struct pgo_profile *profile, struct pgo_node *node, u64 location);
void pgo_profile__add_call(struct pgo_profile *profile, struct pgo_node *node, u64 location,
			   const struct name *callee, u64 count);
/* Adds @from's own samples to @node. Children and attributes are left as they are. */
void pgo_profile__add_samples(struct pgo_profile *profile, struct pgo_node *node,
			      const struct pgo_node *from);
/* Moves the contexts of @other, which is no merge itself, into @profile. Frees @other. */
void pgo_profile__merge(struct pgo_profile *profile, struct pgo_profile *other);
/* Takes the calls of @child out of its parent, with their share of the line and the total. */
void pgo_node__remove_call(struct pgo_node *child);

/* Steps through the calls at @line: pass one cursor, from 0, with each line in turn. */
struct pgo_entries pgo_node__calls_at(const struct pgo_node *node, const struct pgo_entry *line,
				      u32 *cursor);
/* How often a context was entered: its head count, or else the count of its first line. */
u64 pgo_node__entries(const struct pgo_node *node);
/* The greater of that and the count of the call in its parent. */
u64 pgo_node__call_count(const struct pgo_node *node);

/* Where order decides a result, LLVM takes calls by this number, and so must we to agree. */
static inline u64 pgo__call_rank(const struct name *name, u64 location)
{
	return name->guid + 33 * (location << 32 | location >> 32);
}

/* The least counts that make up given shares of all the lines' counts. */
#define PGO_NR_CUTOFFS 16

struct pgo_summary {
	u64 total, max_count, max_head, nr_counts, nr_functions;
	struct pgo_cutoff {
		u32 millionths;
		u64 min_count, nr_counts;
	} cutoffs[PGO_NR_CUTOFFS];
	u64 hottest, hot, cold; /* at 10%, 99% and 99.9999% */
};

/* Contexts are first merged by function. */
struct pgo_summary pgo_profile__summarize(const struct pgo_profile *profile);
/* Likewise for the contexts of a profile. */
struct pgo_summary pgo_functions__summarize(const struct pgo_functions *functions,
					    struct pool *pool);

DEFINE_VEC(name_list, const struct name *);

/* Lists callers before their callees. Calls made at most @cold times in all do not count. */
void pgo_functions__order_top_down(const struct pgo_functions *functions, u64 cold,
				   struct pool *pool, struct name_list *order);

#endif
