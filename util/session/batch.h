/* SPDX-License-Identifier: GPL-2.0-only */
/* Consecutive samples and records, which one worker takes through the parallel stage. */
#ifndef PERFX_SESSION_BATCH_H
#define PERFX_SESSION_BATCH_H

#include "util/session/session.h"

enum item_kind : u8 {
	ITEM_SAMPLE, /* @data is as in the entry */
	ITEM_PARSED, /* @data is a struct sample in the batch's arena */
	ITEM_RECORD, /* @data is a struct record */
	ITEM_DROPPED,
	ITEM_SLICE, /* @data is an array of @nr_samples entries, which a worker expands */
};

struct item {
	const void *data;
	const struct evsel *evsel;
	const struct thread *thread;
	enum item_kind kind;
	bool filtered;	 /* by its event */
	u16 parallelism; /* as in struct sample */
	union {
		u32 nr_samples;
		u32 index; /* in the batch, from when a worker has it */
	};
};

/*
 * Makes @item like @pattern, but for its data. A whole copy would go through the stack, and that
 * wide load of narrow stores waits for all earlier stores to complete.
 */
static inline void item__init(struct item *item, const struct item *pattern, const void *data)
{
	item->data = data;
	item->evsel = pattern->evsel;
	item->thread = pattern->thread;
	item->kind = pattern->kind;
	item->filtered = pattern->filtered;
	item->parallelism = pattern->parallelism;
}

#define BATCH_NR_ITEMS 2048

struct batch {
	struct task task;
	struct pipeline *pipeline;
	struct machine *machine;
	u64 first_number;
	size_t nr_items;
	bool has_slices;
	/* In place of items: a block, and an item for each of its origins. */
	const struct sample_block *block;
	const struct item *origins;
	struct item items[BATCH_NR_ITEMS];
	struct arena arena;
	struct chunk *chunks; /* those whose last entry is here, to be reused after it */

	/* Written by the worker. */
	struct buf text;
	u64 nr_samples, nr_kept, nr_malformed, first_time, last_time;
	bool awaits_order; /* for tool->ordered_output */
	int err;	   /* from that, or from loading the block */
	u8 gap[128]; /* keeps those off the cache line of the next batch, which is being filled */
};

/* @buffer is the worker's own, for reading a block. */
void batch__process(struct batch *batch, struct tool *tool, struct worker *worker,
		    struct chunk *buffer);

#endif
