/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sorted set of CPUs or threads. A query has four for each of many rows, and most hold a few ids,
 * so those take no allocation. Zeroed is empty.
 */
#ifndef PERFX_TOOLS_MEMORY_SMALL_SET_H
#define PERFX_TOOLS_MEMORY_SMALL_SET_H

#include <stdlib.h>

#include "util/base/mem.h"

#define NR_INLINE_IDS 8

struct small_set {
	u32 nr;
	union {
		u32 few[NR_INLINE_IDS];
		u32 *many; /* its capacity is the next power of two */
	};
};

static inline const u32 *small_set__get_ids(const struct small_set *set)
{
	return set->nr <= NR_INLINE_IDS ? set->few : set->many;
}

/* Declares @id, a pointer to each in turn. */
#define small_set__for_each(id, set)                                                            \
	for (const u32 *id = small_set__get_ids(set); id < small_set__get_ids(set) + (set)->nr; \
	     id++)

static inline void small_set__add(struct small_set *set, u32 id)
{
	u32 *ids = (u32 *)small_set__get_ids(set), index = 0;

	for (u32 nr = set->nr; nr; nr /= 2)
		index += ids[index + nr / 2] <= id ? nr - nr / 2 : 0;
	if (index && ids[index - 1] == id)
		return;
	if (set->nr == NR_INLINE_IDS)
		set->many = ids = memcpy(mem__alloc(2 * sizeof(set->few)), ids, sizeof(set->few));
	else if (set->nr > NR_INLINE_IDS && !(set->nr & (set->nr - 1)))
		set->many = ids = mem__resize(ids, 2UL * set->nr, sizeof(*ids));
	for (u32 at = set->nr++; at > index; at--)
		ids[at] = ids[at - 1];
	ids[index] = id;
}

static inline void small_set__merge(struct small_set *set, const struct small_set *other)
{
	small_set__for_each(id, other)
		small_set__add(set, *id);
}

static inline void small_set__exit(struct small_set *set)
{
	if (set->nr > NR_INLINE_IDS)
		free(set->many);
}

#endif
