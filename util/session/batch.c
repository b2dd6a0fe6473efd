// SPDX-License-Identifier: GPL-2.0-only
/*
 * The parallel stage of one batch. Items are taken a group at a time, and each step runs for the
 * whole group before the next, so that the cache misses of its lookups overlap.
 */
#include "util/session/batch.h"

#include "util/session/stacks.h"

/* As far as a tracepoint's fields, which follow the call chain. */
#define PREFETCHED_BYTES 320
/* A block's items are made this many at a time, so that they stay in the first-level cache. */
#define BLOCK_STEP_ITEMS 256

/* Decodes a sample of any source. */
static int evsel__decode_sample(const struct evsel *evsel, const void *data, struct arena *scratch,
				struct sample *sample)
{
	if (!evsel->decode)
		return evsel__parse_sample(evsel, data, scratch, sample);
	sample__init(sample, evsel);
	evsel->decode(evsel, data, scratch, sample);
	return 0;
}

/* What a worker needs for each sample, looked up once for each batch. */
struct batch_context {
	struct batch *batch;
	struct tool *tool;
	struct worker *worker;
	const struct filter *filter; /* NULL if it keeps everything */
	bool needs_stack, sums_known;
};

static bool is_hidden(const struct batch_context *context, const struct sample *sample)
{
	if (context->tool->flags & TOOL_SHOWS_LATER)
		return false;
	return !filter__keeps_task(context->filter, sample->pid, sample->tid,
				   sample->thread->comm) ||
	       (sample->stack && !filter__keeps_frame(context->filter, sample->stack->self));
}

static inline void add_time(u64 *first_time, u64 *last_time, u64 time)
{
	if (unlikely(!time || time >= OFF_CPU_SUM_TIME))
		return;
	*first_time = min(*first_time, time);
	*last_time = max(*last_time, time);
}

static inline struct sample *decode(const struct batch_context *context, const struct item *item,
				    struct sample *local)
{
	struct arena *arena = &context->batch->arena;
	struct sample *sample = (struct sample *)item->data;

	if (item->kind == ITEM_PARSED)
		return sample;
	sample = context->tool->ordered_sample ? arena__alloc(arena, sizeof(*sample)) : local;
	if (likely(!evsel__decode_sample(item->evsel, item->data, arena, sample)))
		return sample;
	context->batch->nr_malformed++;
	return NULL;
}

static inline bool is_dropped(const struct batch_context *context, const struct sample *sample)
{
	return sample->filtered && !(context->tool->flags & TOOL_ALL_SAMPLES);
}

/* Returns NULL if the sample is dropped. */
static inline struct sample *start_sample(const struct batch_context *context,
					  const struct item *item, struct sample *local)
{
	struct sample *sample = decode(context, item, local);

	if (!sample)
		return NULL;
	context->batch->nr_samples += sample__count(sample);
	add_time(&context->batch->first_time, &context->batch->last_time, sample->time);
	sample->thread = item->thread;
	sample->pid = item->thread->pid;
	sample->tid = item->thread->tid;
	sample->number = context->batch->first_number + item->index;
	sample->parallelism = item->parallelism;
	sample->filtered = item->filtered;
	if (unlikely(context->filter) && !sample->filtered)
		sample->filtered =
			!filter__keeps_moment(context->filter, sample->cpu, sample->time);
	if (unlikely(context->worker->weigher) && !sample->filtered)
		sample->filtered = !weigher__apply(context->worker->weigher, sample);
	return is_dropped(context, sample) ? NULL : sample;
}

static inline void deliver_sample(const struct batch_context *context, struct item *item,
				  struct sample *sample)
{
	if (sample && context->needs_stack)
		stacks__count(context->worker->stacks, sample->stack, sample->evsel,
			      sample__count(sample));
	if (unlikely(context->filter) && sample)
		sample->filtered |= is_hidden(context, sample);
	if (!sample || is_dropped(context, sample)) {
		item->kind = ITEM_DROPPED;
		return;
	}
	context->batch->nr_kept += sample->filtered ? 0 : sample__count(sample);
	if (context->tool->sample)
		context->tool->sample(context->tool, context->worker, sample);
	if (context->tool->ordered_sample)
		item->data = sample;
}

/* The records lie in several chunks, and have left the cache by now. */
static inline void prefetch_ahead(const struct batch *batch, const struct item *item)
{
	const struct item *ahead = item + LOOKUP_GROUP_SIZE;

	if (batch->block || batch->items + batch->nr_items - item <= LOOKUP_GROUP_SIZE)
		return;
	for (size_t at = 0; at < PREFETCHED_BYTES; at += 64)
		__builtin_prefetch((const u8 *)ahead->data + at);
}

static void process_group(const struct batch_context *context, struct item *items, size_t nr)
{
	struct sample locals[LOOKUP_GROUP_SIZE], *samples[LOOKUP_GROUP_SIZE];
	struct stack_lookup lookups[LOOKUP_GROUP_SIZE];
	struct stacks *stacks = context->worker->stacks;
	size_t nr_lookups = 0;

	stacks__start_group(stacks);
	for (size_t i = 0; i < nr; i++) {
		prefetch_ahead(context->batch, &items[i]);
		samples[i] = items[i].kind == ITEM_RECORD ?
				     NULL :
				     start_sample(context, &items[i], &locals[i]);
		if (samples[i] && context->needs_stack)
			stacks__start_lookup(stacks, samples[i], &lookups[nr_lookups++]);
	}
	if (context->tool->sum) {
		for (size_t i = 0; i < nr_lookups; i++)
			context->batch->nr_kept += sample__count(lookups[i].sample);
		context->tool->sum(context->tool, context->worker, lookups, nr_lookups);
	} else {
		stacks__finish_lookups(stacks, lookups, nr_lookups);
	}
	for (size_t i = 0; i < nr && (context->tool->record || !context->tool->sum); i++) {
		if (items[i].kind != ITEM_RECORD && !context->tool->sum)
			deliver_sample(context, &items[i], samples[i]);
		else if (items[i].kind == ITEM_RECORD && context->tool->record)
			context->tool->record(context->tool, context->worker, items[i].data);
	}
}

static void expand_slice(struct item *items)
{
	struct item pattern = *items;
	const struct entry *entries = pattern.data;

	pattern.kind = ITEM_SAMPLE;
	for (size_t i = 0; i < pattern.nr_samples; i++)
		item__init(&items[i], &pattern, entries[i].data);
}

static void expand_slices(struct batch *batch)
{
	for (size_t i = 0, nr; i < batch->nr_items; i += nr) {
		struct item *item = &batch->items[i];

		nr = item->kind == ITEM_SLICE ? item->nr_samples : 1;
		if (item->kind == ITEM_SLICE)
			expand_slice(item);
	}
}

/* Returns a bit for each of @items that the tool has summed by its digest alone. */
static inline u32 sum_known_group(const struct batch_context *context, const struct item *items,
				  size_t nr)
{
	bool with_chain = context->tool->flags & TOOL_STACKS;
	u64 first_time = UINT64_MAX, last_time = 0;
	struct known_sample group[LOOKUP_GROUP_SIZE];
	struct batch *batch = context->batch;
	u32 summed;

	for (size_t i = 0; i < nr; i++) {
		const struct item *item = &items[i];
		struct sample_digest *sample = &group[i].sample;

		prefetch_ahead(batch, item);
		group[i].thread = item->thread;
		group[i].evsel = item->evsel;
		if (likely(item->kind == ITEM_SAMPLE && !item->filtered &&
			   evsel__digest_sample(item->evsel, item->data, with_chain, sample)))
			add_time(&first_time, &last_time, sample->time);
		else
			group[i].thread = NULL;
	}
	summed = context->tool->sum_known(context->tool, context->worker, group, nr);
	batch->first_time = min(batch->first_time, first_time);
	batch->last_time = max(batch->last_time, last_time);
	return summed;
}

/* Leaves only the items that need a whole sample. Few do, once the frequent stacks are known. */
static void sum_known_items(const struct batch_context *context)
{
	struct batch *batch = context->batch;
	size_t nr_left = 0;

	for (size_t start = 0; start < batch->nr_items; start += LOOKUP_GROUP_SIZE) {
		size_t nr = min(batch->nr_items - start, LOOKUP_GROUP_SIZE);
		u32 left = sum_known_group(context, batch->items + start, nr) ^ (BIT(nr) - 1);

		for (; left; left &= left - 1) {
			size_t index = start + __builtin_ctz(left);

			batch->items[nr_left] = batch->items[index];
			batch->items[nr_left++].index = index;
		}
	}
	batch->nr_samples += batch->nr_items - nr_left;
	batch->nr_kept += batch->nr_items - nr_left;
	batch->nr_items = nr_left;
}

static void process_items(const struct batch_context *context)
{
	struct batch *batch = context->batch;

	if (context->sums_known)
		sum_known_items(context);
	else
		for (size_t i = 0; i < batch->nr_items; i++)
			batch->items[i].index = i;
	for (size_t i = 0; i < batch->nr_items; i += LOOKUP_GROUP_SIZE)
		process_group(context, batch->items + i,
			      min(batch->nr_items - i, LOOKUP_GROUP_SIZE));
}

static void process_block_items(const struct batch_context *context)
{
	size_t nr_items = context->batch->nr_items;

	process_items(context);
	context->batch->first_number += nr_items;
	context->batch->nr_items = 0;
}

static int process_slice(const struct batch_context *context, const struct block_slice *slice,
			 const u8 *bytes)
{
	struct batch *batch = context->batch;
	const struct item origin = batch->origins[slice->origin_index];
	const struct sample_block block = *batch->block;
	size_t offset = slice->offset, nr_left = slice->nr_samples;

	while (nr_left) {
		size_t nr = min(nr_left, BLOCK_STEP_ITEMS - batch->nr_items);
		struct item *items = batch->items + batch->nr_items;

		for (size_t i = 0, size; i < nr; i++, offset += size) {
			size = sample_block__get_record_size(&block, bytes, offset, origin.evsel);
			if (unlikely(!size))
				return -ESTALE;
			item__init(&items[i], &origin, bytes + offset);
		}
		nr_left -= nr;
		batch->nr_items += nr;
		if (batch->nr_items == BLOCK_STEP_ITEMS)
			process_block_items(context);
	}
	return 0;
}

static int process_block(const struct batch_context *context, struct chunk *chunk)
{
	const struct sample_block *block = context->batch->block;
	int err = sample_block__read(block, chunk);

	for (u32 i = 0; !err && i < block->nr_slices; i++)
		err = process_slice(context, &block->slices[i], chunk->bytes);
	process_block_items(context);
	return err;
}

void batch__process(struct batch *batch, struct tool *tool, struct worker *worker,
		    struct chunk *buffer)
{
	const struct filter *filter = session__filter(worker->session);
	const struct batch_context context = {
		.batch = batch,
		.tool = tool,
		.worker = worker,
		.filter = filter__is_empty(filter) ? NULL : filter,
		.needs_stack =
			(tool->flags & (TOOL_SELF | TOOL_STACKS)) || filter__needs_frames(filter),
		.sums_known = tool->sum_known && filter__is_empty(filter) && !worker->weigher,
	};

	worker->out = &batch->text;
	if (batch->has_slices)
		expand_slices(batch);
	if (batch->block)
		batch->err = process_block(&context, buffer);
	else
		process_items(&context);
}
