// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records have no marker at their start, so only a walk from the first one finds them all. To read
 * in parallel, we cut the file into blocks at fixed offsets, and a task guesses where the first
 * record of its block starts: at the first chain of plausible headers. A stack copy can hold such
 * a chain too. So a block counts only if the walk of the block before ended exactly at its guess,
 * and is otherwise read again from there. A wrong guess costs time, and never changes a result.
 *
 * Reading a block twice, each time into a buffer that is in the core's cache, is faster than
 * keeping it until the flush limit has passed it. So where the session accepts that, a block of
 * nothing but samples becomes one struct sample_block, and its bytes are dropped.
 */
#include "util/input/perf/block-reader.h"

#include "util/input/perf/record-index.h"
#include "util/input/perf/stackless.h"

#define MAX_RECORD_SIZE	  (64 * KiB)
#define MIN_BLOCK_SIZE	  (256 * KiB)
#define MAX_BLOCK_SIZE	  (2 * MiB)
#define CACHED_BLOCK_SIZE (320 * KiB) /* with its entries, it fits a second-level cache */
#define MIN_BLOCK_COUNT	  16	      /* in a file, unless that makes them too small */
#define TOTAL_BLOCK_SIZE  (8 * MiB)   /* one block of each file of a --threads directory */
/* Blocks are read once this much has followed the last record that they cannot hold. */
#define MIN_PLAIN_SIZE	     (128 * KiB)
#define NR_PLAUSIBLE_RECORDS 4
#define MAX_ORIGINS	     64
#define TYPICAL_OVERLAP	     (4 * KiB) /* of a block's last record with the next block */
#define UNKNOWN_OFFSET	     UINT64_MAX

/* The records of a file that start from @first up to @limit. */
struct file_range {
	struct input *input;
	const struct stream *stream;
	bool is_timed, omits_stacks;
	u64 offset; /* where reading starts; not after @first */
	u64 first, limit;
	u64 data_end;
};

/* What a walk puts in its chunk. */
enum walk_mode {
	LIST_RECORDS,
	/* The entry of each slice's first sample, and in place of its end, the samples so far. */
	LIST_SLICES,
	LIST_SAMPLE_SLICES, /* likewise, but it stops at any other record of the kernel */
};

struct block {
	struct task task;
	const struct block_reader *blocks;
	struct file_range range;
	u64 end; /* of the records that were walked */
	struct chunk chunk;
	struct block_summary summary;
};

struct worker_buffer {
	struct chunk chunk;
} __unshared;

struct block_reader {
	struct input *input;
	struct record_reader *reader;
	bool only_summarizes;
	u64 last_exception; /* its offset */

	size_t block_size;
	struct file_range next;	       /* of the next block to submit */
	struct worker_buffer *buffers; /* by worker */

	bool is_reading;
	struct task_group tasks;
	struct block *ring;
	size_t ring_size;
	u64 nr_submitted, nr_taken;
};

static inline struct raw_record get_header(const u8 *data, bool swap)
{
	return (struct raw_record){ data, load_u32(data, swap), record__size(data, swap) };
}

static bool is_plausible(const struct evlist *evlist, const struct raw_record *record)
{
	struct entry entry;

	if (record->size < sizeof(struct perf_event_header) || record->size % sizeof(u64))
		return false;
	if (record->type == PERF_RECORD_SAMPLE)
		return !entry__of_sample(evlist, record->data, record->size, &entry);
	return is_kernel_record(record->type) || record->type == PERF_RECORD_FINISHED_ROUND;
}

static bool starts_chain(const struct evlist *evlist, const u8 *data, const u8 *end)
{
	for (int i = 0; i < NR_PLAUSIBLE_RECORDS; i++) {
		struct raw_record record;

		if ((size_t)(end - data) < sizeof(struct perf_event_header))
			return false;
		record = get_header(data, evlist->swap);
		if (record.size > end - data || !is_plausible(evlist, &record))
			return false;
		data += record.size;
	}
	return true;
}

static u64 guess_first(const struct file_range *range, const u8 *bytes, size_t size)
{
	for (size_t at = 0; at < min(size, MAX_RECORD_SIZE); at += sizeof(u64))
		if (starts_chain(&range->input->evlist, bytes + at, bytes + size))
			return range->offset + at;
	return UNKNOWN_OFFSET;
}

/* The state of one walk, apart from the chunk so that it can stay in registers. */
struct walk {
	const struct evlist *evlist;
	bool is_timed, has_kernel_samples;
	u64 oldest, newest;
	u32 nr_samples;
};

/* Returns false for a record that only the record reader's caller can handle. */
static inline bool add_record(struct walk *walk, const struct raw_record *record,
			      struct chunk *chunk, struct block_summary *summary)
{
	struct entry *entry = &chunk->entries.at[chunk->entries.nr];

	if (unlikely(record->type == PERF_RECORD_FINISHED_ROUND)) {
		vec__push(&summary->newest_times, walk->newest);
		return true;
	}
	if (!is_kernel_record(record->type) ||
	    entry__of_record(walk->evlist, record, record->data, &chunk->arena, entry))
		return false;
	/* The order of a record with no time depends on the rounds before it. */
	if (!walk->is_timed)
		entry->time = 0;
	else if (unlikely(!entry->time || entry->time == UINT64_MAX))
		return false;
	walk->oldest = min(walk->oldest, entry->time);
	walk->newest = max(walk->newest, entry->time);
	if (unlikely(!walk->has_kernel_samples) && entry->evsel)
		walk->has_kernel_samples = is_in_kernel(record->data, walk->evlist->swap);
	chunk->entries.nr++;
	return true;
}

/*
 * Most records are samples that continue the slice of the last entry. Adds as many of those as
 * start before @limit and end by @end, and returns their size.
 */
[[gnu::always_inline]] static inline size_t add_alike_samples(struct walk *walk, bool lists_samples,
							      struct chunk *chunk, const u8 *start,
							      const u8 *limit, const u8 *end)
{
	const struct entry previous = vec__last(&chunk->entries);
	const struct evsel *evsel = previous.evsel;
	size_t head_size = evsel->head_size, time_offset = evsel->time_offset;
	size_t tid_offset = evsel->tid_offset;
	size_t id_offset = walk->evlist->events.at[0]->id_offset ?: tid_offset;
	u64 time = previous.time, ids, id;
	bool has_kernel_samples = false;
	const u8 *data = start;
	struct entry *entries;
	size_t nr = 0, max_count;

	if (evsel->swap || !walk->is_timed || !time_offset || !tid_offset || id_offset >= head_size)
		return 0;
	ids = load_u64((const u8 *)previous.data + tid_offset, false);
	id = load_u64((const u8 *)previous.data + id_offset, false);
	/* Samples of the previous one's size. After smaller ones, the caller's walk goes on. */
	max_count = lists_samples ? (size_t)(end - start) / record__size(previous.data, false) :
				    SIZE_MAX;
	if (lists_samples)
		vec__reserve(&chunk->entries, max_count);
	entries = &chunk->entries.at[chunk->entries.nr];
	for (limit = min(limit, end - head_size); data < limit; data += record__size(data, false)) {
		size_t size = record__size(data, false);
		u64 next_time = load_u64(data + time_offset, false);

		if (load_u32(data, false) != PERF_RECORD_SAMPLE || size < head_size ||
		    size > (size_t)(end - data) || load_u64(data + tid_offset, false) != ids ||
		    load_u64(data + id_offset, false) != id || next_time < time ||
		    next_time == UINT64_MAX || nr == max_count)
			break;
		has_kernel_samples |= is_in_kernel(data, false);
		time = next_time;
		if (lists_samples)
			entries[nr] =
				(struct entry){ time, data, evsel, previous.pid, previous.tid };
		nr++;
	}
	walk->has_kernel_samples |= has_kernel_samples;
	walk->newest = max(walk->newest, time);
	walk->nr_samples += nr;
	chunk->entries.nr += lists_samples ? nr : 0;
	return data - start;
}

/* Appends up to @requested bytes to the *@size that @chunk has. */
static void read_bytes(const struct file_range *range, struct chunk *chunk, size_t *size,
		       size_t requested)
{
	ssize_t got = stream__read_at(range->stream, chunk->bytes + *size,
				      min(requested, range->data_end - range->offset - *size),
				      range->offset + *size);

	*size += max(got, 0);
}

/* Returns the offset at which the walk ended. */
static u64 walk_records(const struct file_range *range, enum walk_mode mode, struct chunk *chunk,
			size_t size, struct block_summary *summary)
{
	struct walk walk = { &range->input->evlist, range->is_timed, .oldest = UINT64_MAX };
	size_t at = range->first - range->offset, limit = range->limit - range->offset;

	while (at < limit && at + sizeof(struct perf_event_header) <= size) {
		struct raw_record record = get_header(chunk->bytes + at, walk.evlist->swap);

		if (unlikely(record.size > size - at))
			read_bytes(range, chunk, &size, at + record.size - size);
		if (mode == LIST_SAMPLE_SLICES && record.type != PERF_RECORD_SAMPLE &&
		    record.type != PERF_RECORD_FINISHED_ROUND)
			break;
		vec__reserve(&chunk->entries, 1);
		if (record.size < sizeof(struct perf_event_header) || record.size > size - at ||
		    !add_record(&walk, &record, chunk, summary))
			break;
		at += record.size;
		if (likely(record.type == PERF_RECORD_SAMPLE)) {
			const u8 *bytes = chunk->bytes;

			walk.nr_samples++;
			at += mode == LIST_RECORDS ?
				      add_alike_samples(&walk, true, chunk, bytes + at,
							bytes + limit, bytes + size) :
				      add_alike_samples(&walk, false, chunk, bytes + at,
							bytes + limit, bytes + size);
		} else {
			summary->nr_records[record.type]++;
		}
		if (record.type != PERF_RECORD_FINISHED_ROUND)
			vec__push(&chunk->slice_ends,
				  mode == LIST_RECORDS ? chunk->entries.nr : walk.nr_samples);
	}
	summary->nr_records[PERF_RECORD_SAMPLE] = walk.nr_samples;
	summary->has_kernel_samples = walk.has_kernel_samples;
	summary->oldest_time = walk.oldest;
	vec__push(&summary->newest_times, walk.newest);
	return range->offset + at;
}

/* The walk sees the shortened records as if they were the file. Returns its true end. */
static u64 walk_without_stacks(const struct file_range *range, struct chunk *chunk,
			       struct block_summary *summary)
{
	const struct stackless_range source = { &range->input->evlist, range->stream, range->first,
						range->limit, range->data_end };
	struct buf records __cleanup(buf__exit) = {};
	u64 end = stackless_range__read(&source, SIZE_MAX, &records);
	size_t walked_size;

	chunk__reserve(chunk, round_up(records.size + 1, MAX_RECORD_SIZE));
	if (records.size)
		memcpy(chunk->bytes, records.data, records.size);
	walked_size = walk_records(&(struct file_range){ range->input, .is_timed = range->is_timed,
							 .limit = records.size },
				   LIST_RECORDS, chunk, records.size, summary);
	return walked_size < records.size ? stackless_range__read(&source, walked_size, &records) :
					    end;
}

/* Returns the index of @entry among @origins, where it may add it, or MAX_ORIGINS. */
static u32 intern_origin(struct entry *origins, u32 *nr_origins, const struct entry *entry)
{
	u32 index = 0;

	while (index < *nr_origins && !entries__are_alike(&origins[index], entry))
		index++;
	if (index == *nr_origins && index < MAX_ORIGINS)
		origins[(*nr_origins)++] = *entry;
	return index;
}

/* Gives @block one entry for the slices in @walked. Returns false if it has too many origins. */
static bool add_sample_block(struct block *block, const struct chunk *walked)
{
	const u8 *first = walked->bytes + (block->range.first - block->range.offset);
	struct arena *arena = &block->chunk.arena;
	struct block_slice *slices = arena__alloc(arena, walked->entries.nr * sizeof(*slices));
	struct entry origins[MAX_ORIGINS];
	struct sample_block samples = {
		.header = { .type = PERF_RECORD_SAMPLE, .time = block->summary.oldest_time },
		.newest_time = vec__last(&block->summary.newest_times),
		.nr_slices = walked->entries.nr,
		.slices = slices,
		.stream = block->range.stream,
		.offset = block->range.first,
		.size = block->end - block->range.first,
	};

	for (u32 i = 0; i < samples.nr_slices; i++) {
		const struct entry *entry = &walked->entries.at[i];

		slices[i] =
			(struct block_slice){ (const u8 *)entry->data - first,
					      walked->slice_ends.at[i] - samples.nr_samples,
					      intern_origin(origins, &samples.nr_origins, entry) };
		if (slices[i].origin_index == MAX_ORIGINS)
			return false;
		samples.nr_samples = walked->slice_ends.at[i];
	}
	samples.origins = arena__copy(arena, origins, samples.nr_origins * sizeof(*origins));
	vec__push(&block->chunk.entries,
		  (struct entry){ samples.header.time,
				  arena__copy(arena, &samples, sizeof(samples)) });
	return true;
}

static void walk_block(struct block *block, enum walk_mode mode, struct chunk *buffer, size_t size)
{
	buffer->entries.nr = buffer->slice_ends.nr = 0;
	block->summary = (struct block_summary){ .newest_times = block->summary.newest_times };
	block->summary.newest_times.nr = 0;
	block->end = block->range.omits_stacks ?
			     walk_without_stacks(&block->range, buffer, &block->summary) :
			     walk_records(&block->range, mode, buffer, size, &block->summary);
}

/* @buffer has the first @size bytes of @block, and is the block's own chunk or a worker's. */
static void frame_block(struct block *block, struct chunk *buffer, size_t size)
{
	if (block->blocks->only_summarizes) {
		walk_block(block, LIST_SLICES, buffer, size);
		return;
	}
	if (buffer != &block->chunk) {
		walk_block(block, LIST_SAMPLE_SLICES, buffer, size);
		if (block->end >= min(block->range.limit, block->range.data_end) &&
		    buffer->entries.nr && add_sample_block(block, buffer))
			return;
	}
	walk_block(block, LIST_RECORDS, buffer, size);
	if (buffer != &block->chunk)
		chunk__swap(buffer, &block->chunk);
}

/*
 * Guesses the block's first record if that is unknown. After a failed read nothing is walked, and
 * the record reader meets the error itself.
 */
static void read_block(struct task *task, unsigned int worker)
{
	struct block *block = container_of(task, struct block, task);
	const struct block_reader *blocks = block->blocks;
	struct chunk *buffer = blocks->buffers ? &blocks->buffers[worker].chunk : &block->chunk;
	struct file_range *range = &block->range;
	size_t size = 0, nominal_size = range->omits_stacks ? MAX_RECORD_SIZE - TYPICAL_OVERLAP :
							      range->limit - range->offset;

	chunk__reset(&block->chunk);
	chunk__reset(buffer);
	chunk__reserve(buffer, round_up(nominal_size + MAX_RECORD_SIZE, MAX_RECORD_SIZE));
	read_bytes(range, buffer, &size, nominal_size + TYPICAL_OVERLAP);
	pthread_rwlock_rdlock(&range->input->evlist_lock);
	if (range->first == UNKNOWN_OFFSET)
		range->first = guess_first(range, buffer->bytes, size);
	if (range->first != UNKNOWN_OFFSET)
		frame_block(block, buffer, size);
	pthread_rwlock_unlock(&range->input->evlist_lock);
}

static void submit_blocks(struct block_reader *blocks)
{
	struct file_range *next = &blocks->next;

	while (blocks->nr_submitted - blocks->nr_taken < blocks->ring_size &&
	       next->offset < next->data_end) {
		struct block *block = &blocks->ring[blocks->nr_submitted++ % blocks->ring_size];

		next->limit = next->offset + blocks->block_size - MAX_RECORD_SIZE;
		block->task = (struct task){ read_block, &blocks->tasks };
		block->blocks = blocks;
		block->range = *next;
		next->offset = next->limit;
		pool__submit(blocks->input->pool, &block->task);
	}
}

static void stop_reading(struct block_reader *blocks)
{
	pool__cancel_group(blocks->input->pool, &blocks->tasks);
	blocks->nr_taken = blocks->nr_submitted;
	blocks->is_reading = false;
}

/* The size must not depend on the number of workers, since the order of slices depends on it. */
static size_t get_block_size(const struct input *input, u64 data_size)
{
	size_t size = MAX_BLOCK_SIZE;

	while (size > MIN_BLOCK_SIZE &&
	       (size * MIN_BLOCK_COUNT > data_size || size * input->sources.nr > TOTAL_BLOCK_SIZE))
		size /= 2;
	return size;
}

static bool omits_stacks(const struct input *input)
{
	return input->omits_stack_copies && !input->evlist.swap &&
	       evlist__has(&input->evlist, PERF_SAMPLE_STACK_USER);
}

static void allocate_ring(struct block_reader *blocks, u64 data_size)
{
	const struct input *input = blocks->input;
	unsigned int nr_workers = pool__nr_workers(input->pool);
	/* Reading stack copies twice would cost more than their memory. */
	bool drops_bytes =
		blocks->only_summarizes || (input->accepts_blocks && input__is_timed(input) &&
					    !evlist__has(&input->evlist, PERF_SAMPLE_STACK_USER));

	blocks->block_size = drops_bytes && !omits_stacks(input) ? CACHED_BLOCK_SIZE :
								   get_block_size(input, data_size);
	blocks->ring_size = 1 + (drops_bytes ? 4 : 1) * nr_workers / input->sources.nr;
	blocks->ring = mem__zalloc(blocks->ring_size, sizeof(*blocks->ring));
	if (drops_bytes)
		blocks->buffers = mem__zalloc_lines(nr_workers * sizeof(*blocks->buffers));
}

static bool start_reading(struct block_reader *blocks, u64 offset)
{
	const struct record_reader *reader = blocks->reader;
	struct input *input = blocks->input;
	u64 data_end = min(reader->end, reader->stream->size);

	if (!reader->stream->seekable || reader->zstd || input->observe ||
	    offset < blocks->last_exception + MIN_PLAIN_SIZE || offset + MIN_BLOCK_SIZE > data_end)
		return false;
	if (!blocks->ring)
		allocate_ring(blocks, data_end - reader->start);
	blocks->next = (struct file_range){
		input,	reader->stream, input__is_timed(input), omits_stacks(input),
		offset, UNKNOWN_OFFSET, .data_end = data_end
	};
	return true;
}

static u64 count_records(const struct block_summary *summary)
{
	u64 nr = 0;

	for (size_t type = 0; type < ARRAY_SIZE(summary->nr_records); type++)
		nr += summary->nr_records[type];
	return nr;
}

const struct block_summary *block_reader__read(struct block_reader *blocks,
					       const struct raw_record *waiting,
					       struct chunk *chunk)
{
	struct block *block;

	if (!blocks->is_reading && !start_reading(blocks, waiting->offset))
		return NULL;
	blocks->is_reading = true;
	submit_blocks(blocks);
	block = &blocks->ring[blocks->nr_taken++ % blocks->ring_size];
	pool__wait(blocks->input->pool, &block->task);
	if (block->range.first != waiting->offset) {
		block->range.first = waiting->offset;
		read_block(&block->task, 0);
	}
	if (block->end < block->range.limit || block->end >= block->range.data_end) {
		stop_reading(blocks);
		blocks->last_exception = block->end;
	}
	if (block->end == block->range.first)
		return NULL;
	if (chunk)
		chunk__swap(&block->chunk, chunk);
	record_reader__seek(blocks->reader, block->end, count_records(&block->summary) - 1);
	return &block->summary;
}

void block_reader__note_exception(struct block_reader *blocks, const struct raw_record *record)
{
	if (record->type != PERF_RECORD_FINISHED_ROUND)
		blocks->last_exception = record->offset + record->payload_size;
}

struct block_reader *block_reader__new(struct input *input, struct record_reader *reader,
				       bool only_summarizes)
{
	struct block_reader *blocks = mem__alloc(sizeof(*blocks));

	*blocks = (struct block_reader){ input, reader, only_summarizes, reader->plain.offset };
	return blocks;
}

void block_reader__delete(struct block_reader *blocks)
{
	if (blocks->is_reading)
		stop_reading(blocks);
	for (size_t i = 0; i < blocks->ring_size; i++) {
		chunk__exit(&blocks->ring[i].chunk);
		vec__exit(&blocks->ring[i].summary.newest_times);
	}
	for (unsigned int i = 0; blocks->buffers && i < pool__nr_workers(blocks->input->pool); i++)
		chunk__exit(&blocks->buffers[i].chunk);
	free(blocks->buffers);
	free(blocks->ring);
	free(blocks);
}
