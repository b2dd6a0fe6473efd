// SPDX-License-Identifier: GPL-2.0-only
/*
 * The sequencer fills one batch of a ring at a time, and submits it to the thread pool. A worker
 * then runs the batch's parallel stage. Worker 0 retires batches in the order of submission: it
 * writes their text, runs their ordered stage, and recycles the chunks that their items pointed
 * into.
 *
 * The ring's length bounds memory. When it is full, worker 0 waits for the oldest batch, and runs
 * queued batches itself meanwhile.
 */
#include "util/session/pipeline.h"

#include <assert.h>

/* The text of a batch should stay in a core's cache until it is written. */
#define BATCH_TEXT_SIZE	   (256 * KiB)
#define MIN_BATCH_ITEMS	   64
#define BATCHES_PER_WORKER 4
/*
 * Entries fall due a round at a time. This many keep the workers busy while the next round is read,
 * which is worth their memory unless each holds a lot of text.
 */
#define MIN_LIGHT_BATCHES 24

struct worker_chunk {
	struct chunk chunk;
} __unshared;

static struct batch *batch_at(const struct pipeline *pipeline, u64 number)
{
	return &pipeline->batches[number % pipeline->nr_batches];
}

/*
 * The worker whose batch is next in order hands over its text, and that of any which wait behind
 * it. So once a batch's task and all earlier ones have ended, its text has been taken.
 */
static void hand_over_text(struct batch *batch, struct worker *worker)
{
	struct pipeline *pipeline = batch->pipeline;
	struct tool *tool = pipeline->tool;

	pthread_mutex_lock(&pipeline->order_lock);
	batch->awaits_order = true;
	for (; batch->awaits_order && batch == batch_at(pipeline, pipeline->next_sequence_number);
	     batch = batch_at(pipeline, ++pipeline->next_sequence_number)) {
		batch->awaits_order = false;
		pthread_mutex_unlock(&pipeline->order_lock);
		batch->err =
			batch->text.size ? tool->ordered_output(tool, worker, &batch->text) : 0;
		pthread_mutex_lock(&pipeline->order_lock);
	}
	pthread_mutex_unlock(&pipeline->order_lock);
}

static void process_batch(struct task *task, unsigned int worker_index)
{
	struct batch *batch = container_of(task, struct batch, task);
	struct pipeline *pipeline = batch->pipeline;
	struct worker *worker = &pipeline->workers[worker_index];

	batch__process(batch, pipeline->tool, worker, &pipeline->loaded_blocks[worker_index].chunk);
	if (pipeline->tool->ordered_output)
		hand_over_text(batch, worker);
}

static int run_ordered_stage(struct pipeline *pipeline, const struct batch *batch)
{
	struct worker *worker = &pipeline->workers[0];
	struct tool *tool = pipeline->tool;
	int err = tool->ordered_output ? batch->err : 0;

	if (batch->block && batch->err)
		return diag__cannot(session__diag(pipeline->session), batch->err, "read",
				    batch->machine->input.name);
	if (tool->output && batch->text.size)
		err = output__write(tool->output, batch->text.data, batch->text.size);
	if (!tool->ordered_sample && !tool->ordered_record)
		return err;
	worker->out = tool->output ? &tool->output->buf : NULL;
	for (const struct item *item = batch->items; !err && item < batch->items + batch->nr_items;
	     item++) {
		if (item->kind == ITEM_RECORD && tool->ordered_record)
			err = tool->ordered_record(tool, worker, item->data);
		else if (item->kind < ITEM_RECORD && tool->ordered_sample)
			err = tool->ordered_sample(tool, worker, item->data);
	}
	return err ?: tool->output ? output__drain(tool->output) : 0;
}

static void add_up(const struct batch *batch)
{
	struct machine *machine = batch->machine;

	if (batch->last_time) {
		machine->first_time = machine->last_time ?
					      min(machine->first_time, batch->first_time) :
					      batch->first_time;
		machine->last_time = max(machine->last_time, batch->last_time);
	}
	machine->nr_samples += batch->nr_samples;
	machine->nr_kept += batch->nr_kept;
	machine->input.stats.malformed_records += batch->nr_malformed;
}

static void move_chunks(struct chunk *chunks, struct chunk **list)
{
	while (chunks) {
		struct chunk *chunk = chunks;

		chunks = chunk->next;
		chunk->next = *list;
		*list = chunk;
	}
}

static struct batch *oldest_batch(const struct pipeline *pipeline)
{
	return batch_at(pipeline, pipeline->nr_retired);
}

static void adapt_limit(struct pipeline *pipeline, const struct batch *batch)
{
	size_t fitting = batch->nr_items * BATCH_TEXT_SIZE / (batch->text.size + 1);

	if (batch->nr_items)
		pipeline->batch_limit = min(max(fitting, MIN_BATCH_ITEMS), BATCH_NR_ITEMS);
}

static void retire_oldest(struct pipeline *pipeline)
{
	struct batch *batch = oldest_batch(pipeline);

	pool__wait(session__pool(pipeline->session), &batch->task);
	pipeline->err = pipeline->err ?: run_ordered_stage(pipeline, batch);
	add_up(batch);
	adapt_limit(pipeline, batch);
	move_chunks(batch->chunks, &pipeline->free_chunks);
	batch->chunks = NULL;
	pipeline->nr_retired++;
}

static void start_batch(struct pipeline *pipeline)
{
	struct batch *batch = batch_at(pipeline, pipeline->nr_submitted);

	/* A worker read these last. Taking them back in bulk is far quicker than by the line. */
	if (!batch->has_slices)
		memset(batch->items, 0, batch->nr_items * sizeof(*batch->items));
	batch->has_slices = false;
	batch->block = NULL;
	batch->task.run = process_batch;
	batch->pipeline = pipeline;
	batch->first_number = pipeline->nr_items;
	batch->nr_items = batch->text.size = 0;
	batch->nr_samples = batch->nr_kept = batch->nr_malformed = batch->last_time = 0;
	batch->first_time = UINT64_MAX;
	arena__reset(&batch->arena);
	pipeline->filling = batch;
}

void pipeline__submit(struct pipeline *pipeline)
{
	struct pool *pool = session__pool(pipeline->session);

	pipeline->filling->machine = pipeline->machine;
	pipeline->nr_items += pipeline->filling->nr_items;
	pipeline->nr_submitted++;
	pool__submit(pool, &pipeline->filling->task);
	while (pipeline->nr_submitted - pipeline->nr_retired == pipeline->nr_batches ||
	       (pipeline->nr_retired < pipeline->nr_submitted &&
		pool__is_done(pool, &oldest_batch(pipeline)->task)))
		retire_oldest(pipeline);
	start_batch(pipeline);
}

void pipeline__set_machine(struct pipeline *pipeline, struct machine *machine)
{
	if (machine != pipeline->machine && pipeline->filling->nr_items)
		pipeline__submit(pipeline);
	pipeline->machine = machine;
}

void pipeline__add_slice(struct pipeline *pipeline, struct item item, const struct entry *entries,
			 size_t nr)
{
	item.kind = ITEM_SLICE;
	for (; nr; entries += item.nr_samples, nr -= item.nr_samples) {
		struct batch *batch = pipeline__reserve(pipeline);

		item.data = entries;
		item.nr_samples = min(nr, pipeline->batch_limit - batch->nr_items);
		batch->items[batch->nr_items] = item;
		batch->nr_items += item.nr_samples;
		batch->has_slices = true;
	}
}

void pipeline__add_block(struct pipeline *pipeline, const struct sample_block *block,
			 const struct item *origins)
{
	if (pipeline->filling->nr_items)
		pipeline__submit(pipeline);
	pipeline->filling->block = block;
	pipeline->filling->origins = arena__copy(&pipeline->filling->arena, origins,
						 block->nr_origins * sizeof(*origins));
	pipeline->nr_items += block->nr_samples;
	pipeline__submit(pipeline);
}

int pipeline__drain(struct pipeline *pipeline)
{
	pipeline__submit(pipeline);
	while (pipeline->nr_retired < pipeline->nr_submitted)
		retire_oldest(pipeline);
	return pipeline->err;
}

/* Each kind of source has its own size of chunk, and mixing them would make all of them large. */
struct chunk *pipeline__get_chunk(struct pipeline *pipeline, const void *kind)
{
	struct chunk **link = &pipeline->free_chunks, *chunk;

	while (*link && (*link)->kind != kind)
		link = &(*link)->next;
	chunk = *link ?: mem__zalloc(1, sizeof(*chunk));
	*link = chunk->next;
	chunk->kind = kind;
	chunk__reset(chunk);
	return chunk;
}

void pipeline__put_chunks(struct pipeline *pipeline, struct chunk *chunks)
{
	bool has_bytes = false;

	for (const struct chunk *chunk = chunks; chunk; chunk = chunk->next)
		has_bytes |= chunk->size || chunk->entries.nr != 1;
	move_chunks(chunks, &pipeline->filling->chunks);
	/* Large samples would otherwise keep many chunks waiting for one batch to fill. */
	if (has_bytes)
		pipeline__submit(pipeline);
}

void pipeline__free_unused_chunks(struct pipeline *pipeline)
{
	while (pipeline->free_chunks) {
		struct chunk *chunk = pipeline->free_chunks;

		pipeline->free_chunks = chunk->next;
		chunk__exit(chunk);
		free(chunk);
	}
}

void pipeline__init(struct pipeline *pipeline, struct session *session, struct tool *tool,
		    struct worker *workers)
{
	size_t nr_batches = BATCHES_PER_WORKER * session__nr_workers(session);

	/* Each pair would consume the same thing. */
	assert(!tool->sum || !(tool->sample || tool->ordered_sample));
	assert(!tool->ordered_output || !tool->output);
	if ((tool->ordered_output || !tool->output) && session__nr_workers(session) > 1)
		nr_batches = max(nr_batches, MIN_LIGHT_BATCHES);
	*pipeline = (struct pipeline){
		.session = session,
		.tool = tool,
		.workers = workers,
		.batches = mem__zalloc(nr_batches, sizeof(struct batch)),
		.nr_batches = nr_batches,
		.loaded_blocks = mem__zalloc_lines(session__nr_workers(session) *
						   sizeof(struct worker_chunk)),
		.batch_limit = tool->output ? MIN_BATCH_ITEMS : BATCH_NR_ITEMS,
	};
	pthread_mutex_init(&pipeline->order_lock, NULL);
	start_batch(pipeline);
}

void pipeline__exit(struct pipeline *pipeline)
{
	for (size_t i = 0; i < pipeline->nr_batches; i++) {
		arena__exit(&pipeline->batches[i].arena);
		buf__exit(&pipeline->batches[i].text);
	}
	free(pipeline->batches);
	for (unsigned int i = 0; i < session__nr_workers(pipeline->session); i++)
		chunk__exit(&pipeline->loaded_blocks[i].chunk);
	free(pipeline->loaded_blocks);
	pthread_mutex_destroy(&pipeline->order_lock);
	pipeline__free_unused_chunks(pipeline);
}
