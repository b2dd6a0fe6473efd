// SPDX-License-Identifier: GPL-2.0-only
/*
 * The records of one perf.data stream, as a source. A chunk is filled in one of three ways: from a
 * block that was read in parallel, by a task that decompresses one chunk ahead of the session, or
 * else record by record on worker 0. Only the last may apply a record to the input.
 */
#include "util/input/perf/perf-source.h"

#include "util/base/clock.h"
#include "util/input/perf/features.h"
#include "util/input/perf/flush-limit.h"
#include "util/input/perf/record-index.h"
#include "util/input/perf/user-records.h"

#define MAX_CHUNK_SIZE	 (2 * MiB)
#define MIN_CHUNK_SIZE	 (256 * KiB) /* also the first: a small recording needs no huge page */
#define TOTAL_CHUNK_SIZE (8 * MiB)
#define MAX_RECORD_SIZE	 (64 * KiB)
/*
 * A lookahead reader reads everything again: cheap from the page cache, but costly through zstd or
 * a pipe.
 */
#define MIN_PLAIN_QUEUE_LIMIT (8 * MiB)
#define MAX_PLAIN_QUEUE_LIMIT (32 * MiB)

#define CHECKPOINT_INTERVAL_NS (50 * NSEC_PER_MSEC)

struct perf_source {
	struct source source;
	struct input *input;
	struct stream own_stream;
	struct record_reader reader;
	struct raw_record record; /* the next one to handle, if @has_record */
	bool has_record;
	bool was_seekable;
	bool is_paused; /* at a checkpoint: @record has been handled already */
	u64 next_checkpoint_ns;
	struct block_reader *blocks;
	struct rounds rounds;
	u64 counted_position;		    /* how much of the stream input->bytes_read includes */
	struct lookahead_reader *lookahead; /* NULL until it is needed */
	bool needs_lookahead;

	/* Not yet added to the input, which other sources share. */
	struct input_stats stats;
	bool has_kernel_samples;

	/* While @has_task, the task owns this source. */
	bool has_task;
	struct task task;
	struct chunk next_chunk;
};

static inline bool advance(struct perf_source *source)
{
	return source->has_record = record_reader__next(&source->reader, &source->record);
}

static inline void count_record(struct perf_source *source)
{
	const struct raw_record *record = &source->record;
	const struct input *input = source->input;

	if (likely(record->type == PERF_RECORD_SAMPLE) || record__type_name(record->type))
		source->stats.records[record->type]++;
	else
		source->stats.unknown_records++;
	if (unlikely(input->observe))
		input->observe(input->observer, input, record);
}

static void publish_stats(struct perf_source *source)
{
	struct input_stats *stats = &source->input->stats;

	for (size_t type = 0; type < ARRAY_SIZE(stats->records); type++)
		stats->records[type] += source->stats.records[type];
	stats->unknown_records += source->stats.unknown_records;
	stats->unknown_id_samples += source->stats.unknown_id_samples;
	stats->malformed_records += source->stats.malformed_records;
	source->input->has_kernel_samples |= source->has_kernel_samples;
	source->stats = (struct input_stats){};
}

static bool changes_input(u32 type)
{
	return !is_kernel_record(type) && type != PERF_RECORD_FINISHED_ROUND &&
	       !is_compressed(type);
}

static void handle_other_record(struct perf_source *source)
{
	count_record(source);
	block_reader__note_exception(source->blocks, &source->record);
	if (source->record.type == PERF_RECORD_FINISHED_ROUND)
		rounds__finish(&source->rounds);
	if (!changes_input(source->record.type))
		return;
	publish_stats(source);
	input__apply_user_record(source->input, &source->reader, &source->record);
}

static void finish(struct perf_source *source)
{
	const struct record_reader *reader = &source->reader;
	struct diag *diag = source->input->diag;

	source->source.finished = true;
	/* The truncation of a file has been reported already. */
	if (!reader->corruption ||
	    (source->input->is_truncated && reader->position >= reader->stream->size))
		return;
	diag__corruption(diag, "%s in '%s' at offset %#" PRIx64, reader->corruption,
			 reader->stream->name, reader->corruption_offset);
	diag__hint(diag, "the %" PRIu64 " records before it were read; record again for the rest",
		   reader->nr_records);
}

/* The longer the file, the more a second reading costs beside the memory that it saves. */
static size_t get_plain_queue_limit(const struct stream *stream)
{
	return min(max(stream->size / 6, MIN_PLAIN_QUEUE_LIMIT), MAX_PLAIN_QUEUE_LIMIT);
}

static void update_flush_limit(struct perf_source *source)
{
	u64 prescanned = source->lookahead && source->has_record ?
				 lookahead_reader__flush_limit(source->lookahead, &source->reader,
							       &source->input->evlist) :
				 0;

	source->source.flush_limit = input__is_timed(source->input) ?
					     max(source->rounds.flush_limit, prescanned) :
					     FLUSH_LIMIT_END;
	source->source.max_queued_bytes = source->was_seekable && !source->reader.zstd ?
						  get_plain_queue_limit(source->reader.stream) :
						  0;
}

/* Makes the entry of the waiting record. @destination is NULL if that lies in the chunk already. */
static inline size_t add_entry(struct perf_source *source, struct chunk *chunk, u8 *destination,
			       bool timed)
{
	const struct raw_record *raw = &source->record;
	struct input *input = source->input;
	size_t size = raw->type == PERF_RECORD_SAMPLE ? 0 : decoded_size(raw->type);
	const u8 *data = raw->data;
	struct entry *entry;
	int err;

	count_record(source);
	vec__reserve(&chunk->entries, 1);
	entry = &chunk->entries.at[chunk->entries.nr];
	/* A decoded switch points to nothing. */
	if (!record_type__is_switch(raw->type)) {
		data = destination ? memcpy(destination, data, raw->size) : data;
		size += round_up(raw->size, 8);
	}
	/* Reading a fresh copy of a sample would stall. */
	err = entry__of_record(&input->evlist, raw,
			       raw->type == PERF_RECORD_SAMPLE ? raw->data : data, &chunk->arena,
			       entry);
	if (unlikely(err)) {
		source->stats.unknown_id_samples += err == -ENOENT;
		source->stats.malformed_records += err != -ENOENT;
		return size;
	}
	if (!source->has_kernel_samples && entry->evsel)
		source->has_kernel_samples = is_in_kernel(raw->data, entry->evsel->swap);
	entry->data = entry->evsel ? data : entry->data;
	entry->time = timed ? rounds__order(&source->rounds, entry->time) : 0;
	chunk->entries.nr++;
	return size;
}

/* Each file of a --threads directory has a chunk queued for ordering, so they share a budget. */
static size_t get_chunk_size(const struct perf_source *source)
{
	size_t size = source->counted_position && !source->next_checkpoint_ns ?
			      TOTAL_CHUNK_SIZE / source->input->sources.nr :
			      0;

	return min(max(size, MIN_CHUNK_SIZE), MAX_CHUNK_SIZE);
}

/*
 * The writer of a pipe may be a recorder that has nothing more for now. So at the end of a round,
 * the tool gets what is in order, before a read can block for longer than a short interval.
 */
static bool is_checkpoint_due(struct perf_source *source)
{
	u64 now;

	if (source->record.type != PERF_RECORD_FINISHED_ROUND || source->reader.stream->seekable ||
	    !source->input->accepts_checkpoints || source->rounds.are_void)
		return false;
	now = clock__now_ns(CLOCK_MONOTONIC);
	if (now < source->next_checkpoint_ns &&
	    record_reader__wait_for_data(&source->reader,
					 (int)((source->next_checkpoint_ns - now) / NSEC_PER_MSEC)))
		return false;
	source->next_checkpoint_ns = clock__now_ns(CLOCK_MONOTONIC) + CHECKPOINT_INTERVAL_NS;
	return true;
}

static void fill_chunk(struct perf_source *source, struct chunk *chunk)
{
	size_t size = get_chunk_size(source), used = 0;
	struct record_reader *reader = &source->reader;
	bool timed = input__is_timed(source->input), in_place;

	chunk__reserve(chunk, size);
	in_place = source->has_record &&
		   record_reader__borrow(reader, chunk->bytes, size, &source->record);
	while (source->has_record && used <= size - MAX_RECORD_SIZE &&
	       in_place == record_reader__is_borrowing(reader)) {
		if (likely(is_kernel_record(source->record.type))) {
			used += add_entry(source, chunk, in_place ? NULL : chunk->bytes + used,
					  timed);
		} else if (source->has_task && changes_input(source->record.type)) {
			break;
		} else {
			handle_other_record(source);
			timed = input__is_timed(source->input);
			source->is_paused = is_checkpoint_due(source);
			if (source->is_paused)
				break;
		}
		source->has_record = !reader->err && advance(source);
	}
	if (record_reader__is_borrowing(reader))
		record_reader__unread(reader, source->has_record ? &source->record : NULL);
}

static bool take_block(struct perf_source *source, struct chunk *chunk)
{
	const struct block_summary *summary =
		source->has_record ? block_reader__read(source->blocks, &source->record, chunk) :
				     NULL;

	if (!summary)
		return false;
	for (size_t type = 0; type < ARRAY_SIZE(summary->nr_records); type++)
		source->stats.records[type] += summary->nr_records[type];
	source->has_kernel_samples |= summary->has_kernel_samples;
	rounds__add_block(&source->rounds, summary);
	advance(source);
	return true;
}

static int check_reader(const struct perf_source *source)
{
	int err = source->reader.err;

	if (err && err != -E2BIG)
		diag__cannot(source->input->diag, err, "read", source->reader.stream->name);
	return err;
}

static void unpack_chunk(struct task *task, unsigned int worker)
{
	struct perf_source *source = container_of(task, struct perf_source, task);

	chunk__reset(&source->next_chunk);
	pthread_rwlock_rdlock(&source->input->evlist_lock);
	fill_chunk(source, &source->next_chunk);
	pthread_rwlock_unlock(&source->input->evlist_lock);
	chunk__slice(&source->next_chunk);
}

/* A task must not wait for a pipe, since nothing could cancel it. */
static void unpack_ahead(struct perf_source *source)
{
	source->has_task = source->reader.zstd && source->reader.stream->seekable &&
			   !source->input->observe && !changes_input(source->record.type);
	if (source->has_task)
		pool__submit(source->input->pool, &source->task);
}

static void take_unpacked_chunk(struct perf_source *source, struct chunk *chunk)
{
	pool__wait(source->input->pool, &source->task);
	chunk__swap(&source->next_chunk, chunk);
	source->has_task = false;
}

static void start_lookahead(struct perf_source *source)
{
	source->needs_lookahead = false;
	if (record_reader__spool(&source->reader) && source->has_record)
		source->lookahead = lookahead_reader__new(source->input, &source->reader,
							  &source->record, &source->rounds);
}

static void read_chunk_directly(struct perf_source *source, struct chunk *chunk)
{
	if (source->is_paused)
		advance(source);
	source->is_paused = false;
	if (!source->reader.err && !take_block(source, chunk))
		fill_chunk(source, chunk);
}

static int read_chunk(struct source *base, struct chunk *chunk)
{
	struct perf_source *source = container_of(base, struct perf_source, source);

	/* Until it has finished, the task owns every other member of @source. */
	if (source->has_task)
		take_unpacked_chunk(source, chunk);
	else
		read_chunk_directly(source, chunk);
	publish_stats(source);
	if (source->needs_lookahead && !source->reader.err)
		start_lookahead(source);
	base->requests_checkpoint = source->is_paused;
	if (source->reader.err)
		return check_reader(source);
	source->input->bytes_read += source->reader.position - source->counted_position;
	source->counted_position = source->reader.position;
	update_flush_limit(source);
	if (source->has_record)
		unpack_ahead(source);
	else
		finish(source);
	return 0;
}

static void look_ahead(struct source *base)
{
	struct perf_source *source = container_of(base, struct perf_source, source);

	/* A pipe with rounds is bounded as it is, and may be live. */
	if (!source->was_seekable &&
	    (source->has_task || source->rounds.newest_before || source->reader.zstd))
		return;
	base->look_ahead = NULL;
	/* A task may have the reader now, so the next read starts it. */
	source->needs_lookahead = true;
}

int perf_source__preview(struct input *input,
			 void (*visit)(void *context, const struct raw_record *record),
			 void *context)
{
	struct perf_source *source = container_of(input->sources.at[0], struct perf_source, source);
	struct raw_record raw = source->record;
	struct record_reader reader;

	if (!source->has_record || !record_reader__spool(&source->reader))
		return check_reader(source);
	record_reader__fork(&reader, &source->reader);
	/* The start of a compressed pipe cannot always be had again. */
	if (reader.nr_records != source->reader.nr_records)
		reader.err = -ESPIPE;
	for (bool has_record = !reader.err; has_record;
	     has_record = record_reader__next(&reader, &raw))
		visit(context, &raw);
	source->reader.err = reader.err;
	source->was_seekable = !reader.zstd || source->was_seekable;
	record_reader__exit(&reader);
	return check_reader(source);
}

static void delete_source(struct source *base)
{
	struct perf_source *source = container_of(base, struct perf_source, source);

	pool__wait(source->input->pool, &source->task);
	chunk__exit(&source->next_chunk);
	lookahead_reader__delete(source->lookahead);
	block_reader__delete(source->blocks);
	record_reader__exit(&source->reader);
	stream__exit(&source->own_stream);
	free(source);
}

static bool may_be_header(u32 type)
{
	return type >= PERF_RECORD_USER_TYPE_START && type != PERF_RECORD_AUXTRACE;
}

int perf_source__add(struct input *input, struct stream *stream, u64 start, u64 end)
{
	struct perf_source *source = mem__zalloc(1, sizeof(*source));

	source->source = (struct source){ read_chunk, look_ahead, delete_source };
	source->input = input;
	source->task.run = unpack_chunk;
	source->own_stream.fd = -1;
	source->was_seekable = stream->seekable;
	input->bytes_total += stream->size;
	if (stream != &input->stream) {
		source->own_stream = *stream;
		stream = &source->own_stream;
	}
	record_reader__init(&source->reader, input, stream, start, end);
	source->blocks = block_reader__new(input, &source->reader, false);
	vec__push(&input->sources, &source->source);

	while (advance(source) && !input->has_header && may_be_header(source->record.type)) {
		handle_other_record(source);
		if (source->reader.err)
			break;
	}
	publish_stats(source);
	if (!input->has_header)
		input__apply_features(input);
	input->has_header = true;
	if (input->env.features[FEATURE_COMPRESSED].size)
		input->traits |= INPUT_IS_COMPRESSED;
	source->rounds.are_void = input__breaks_rounds(input);
	return check_reader(source);
}
