/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts the entries of chunks in time order. Equal times keep the order in which they came. */
#ifndef PERFX_SESSION_MERGE_H
#define PERFX_SESSION_MERGE_H

#include "util/base/heap.h"
#include "util/input/source.h"

/* A range of one chunk that is already sorted. */
struct run {
	u64 time; /* of @next */
	u64 serial;
	struct entry *next, *end;
	const u32 *slice_end; /* of @next or of an earlier entry */
	struct chunk *chunk;
};

struct merge {
	VEC(struct run) heap;
	struct heap changes; /* the times of the queued records that change a thread */
	u64 nr_runs_seen;
	size_t queued_bytes;
	struct chunk *spent; /* chunks whose entries have all been taken; the caller takes these */
};

void merge__add(struct merge *merge, struct chunk *chunk);

/* Replaces the oldest entry, which is a block, with the entries of @chunk. */
void merge__expand_block(struct merge *merge, struct chunk *chunk);

/* Returns the oldest entry, or NULL if it is newer than @flush_limit. */
static inline struct entry *merge__peek(const struct merge *merge, u64 flush_limit)
{
	return merge->heap.nr && merge->heap.at->time <= flush_limit ? merge->heap.at->next : NULL;
}

/*
 * Counts the oldest entry, which is a sample, and those after it in its slice that see the same
 * version of their thread: they are older than every queued change, and not newer than @time_limit.
 */
size_t merge__count_alike(struct merge *merge, u64 time_limit);
/*
 * Whether a queued record may change a thread of @block, which is the oldest entry, before it ends.
 */
bool merge__has_change_during(const struct merge *merge, const struct sample_block *block);
/* Removes the oldest entry, or as many as were counted. */
void merge__pop(struct merge *merge, size_t nr);
/* Moves every chunk that is still held to @merge->spent. */
void merge__exit(struct merge *merge);

#endif
