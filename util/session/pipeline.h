/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a session that follows the sequencer: the workers, and the ordered stage. */
#ifndef PERFX_SESSION_PIPELINE_H
#define PERFX_SESSION_PIPELINE_H

#include <pthread.h>

#include "util/session/batch.h"

/* A ring of batches: the oldest is the next to retire, and the newest is being filled. */
struct pipeline {
	struct session *session;
	struct machine *machine; /* of the batch that is being filled */
	struct tool *tool;
	struct worker *workers;
	struct batch *batches;
	size_t nr_batches;
	u64 nr_submitted, nr_retired;
	u64 nr_items; /* submitted so far */
	struct batch *filling;
	size_t batch_limit; /* in items; lower while each gives much text */
	struct chunk *free_chunks;
	struct worker_chunk *loaded_blocks; /* by worker */
	int err;			    /* the first failure of the tool or its output */
	pthread_mutex_t order_lock;	    /* guards the next, and each batch's @awaits_order */
	u64 next_sequence_number;
};

void pipeline__init(struct pipeline *pipeline, struct session *session, struct tool *tool,
		    struct worker *workers);
void pipeline__exit(struct pipeline *pipeline);

/* Hands the batch that is being filled to the workers, and starts another. */
void pipeline__submit(struct pipeline *pipeline);
/* Makes the items that follow those of @machine. */
void pipeline__set_machine(struct pipeline *pipeline, struct machine *machine);
/* Submits the batch and retires all. Returns the first failure. */
int pipeline__drain(struct pipeline *pipeline);

/* Call this before putting anything for the next item in the batch's arena. */
static inline struct batch *pipeline__reserve(struct pipeline *pipeline)
{
	if (unlikely(pipeline->filling->nr_items >= pipeline->batch_limit))
		pipeline__submit(pipeline);
	return pipeline->filling;
}

static inline void pipeline__add(struct pipeline *pipeline, struct item item)
{
	struct batch *batch = pipeline__reserve(pipeline);

	item__init(&batch->items[batch->nr_items++], &item, item.data);
}

/* Adds a sample for each of @nr @entries, like @item but for its data. */
void pipeline__add_slice(struct pipeline *pipeline, struct item item, const struct entry *entries,
			 size_t nr);

/* Makes a batch of @block. @origins, which are copied, have an item for each of its own. */
void pipeline__add_block(struct pipeline *pipeline, const struct sample_block *block,
			 const struct item *origins);

/* @kind is the function that will fill it. */
struct chunk *pipeline__get_chunk(struct pipeline *pipeline, const void *kind);
/* Takes back a list of chunks, for reuse once all items added so far have retired. */
void pipeline__put_chunks(struct pipeline *pipeline, struct chunk *chunks);
void pipeline__free_unused_chunks(struct pipeline *pipeline);

#endif
