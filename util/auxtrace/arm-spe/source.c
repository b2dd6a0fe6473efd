// SPDX-License-Identifier: GPL-2.0-only
/*
 * One queue of SPE buffers as a source. Its records are in time order, so the session can merge
 * all queues while holding just a chunk of each. While one chunk is merged, a task decodes the
 * next: queues are decoded side by side, and no buffer is ever in memory whole.
 *
 * Hardware never continues a record in another buffer, nor past a truncation, so the decoder starts
 * afresh on each segment between those.
 */
#include "util/auxtrace/arm-spe/source.h"

#include "util/base/search.h"

/* The records of a chunk of every queue together, and the bounds for one queue's share. */
#define MAX_QUEUED_RECORDS 16384
#define MIN_CHUNK_RECORDS  128
#define MAX_CHUNK_RECORDS  2048

#define TYPICAL_RECORD_SIZE 64
#define WINDOW_SIZE	    (32 * KiB)

/* For records whose time is unknown: after all the mappings that they may need. */
#define TIME_LAST FLUSH_LIMIT_END

#define MAX_FILL 7 /* perf rounds the size of a buffer up to 8 bytes */

struct spe_source {
	struct source source;
	struct spe *spe;
	const struct spe_queue *queue;
	size_t chunk_records;
	enum spe_core core;
	bool has_started;

	/* The rest belongs to the task while it is pending. */
	struct task task;
	struct chunk chunk;
	size_t nr_records; /* in @chunk.bytes */
	size_t nr_entries; /* a guess: as many as the last chunk had, and at least 1 */
	int err;

	struct spe_decoder decoder;
	const struct spe_buffer *buffer; /* NULL at the end */
	u64 segment_start, segment_end;	 /* in @buffer */
	u64 last_timestamp;
	u64 time_window_start, time_window_end; /* see postpone() */
	bool is_snapshot; /* @buffer may start inside a record, and overlap the one before */
	u64 ordinal, nr_repeated, nr_filtered;
};

static void start_segment(struct spe_source *source, u64 start, bool is_wrapped)
{
	const struct spe_buffer *buffer = source->buffer;
	const struct spe_queue *queue = source->queue;
	size_t next = search__count_up_to(queue->truncations.at, queue->truncations.nr, sizeof(u64),
					  0, buffer->head + start);

	source->segment_start = start;
	source->segment_end = buffer->size;
	if (next < queue->truncations.nr && queue->truncations.at[next] - buffer->head > start)
		source->segment_end = min(buffer->size, queue->truncations.at[next] - buffer->head);
	spe_decoder__start(&source->decoder, is_wrapped);
}

static void start_buffer(struct spe_source *source, const struct spe_buffer *buffer)
{
	u64 expected_head = source->buffer ? source->buffer->head + source->buffer->size : 0;

	source->buffer = buffer;
	source->is_snapshot = expected_head - buffer->head > MAX_FILL;
	start_segment(source, 0, source->is_snapshot);
}

static void next_segment(struct spe_source *source)
{
	if (source->segment_end < source->buffer->size)
		start_segment(source, source->segment_end, false);
	else if (source->buffer != &vec__last(&source->queue->buffers))
		start_buffer(source, source->buffer + 1);
	else
		source->buffer = NULL;
}

static bool is_repeat(struct spe_source *source, const struct spe_record *record)
{
	if (source->is_snapshot && record->timestamp && record->timestamp <= source->last_timestamp)
		return true;
	source->last_timestamp = record->timestamp;
	source->is_snapshot = false;
	return false;
}

/*
 * Merging the CPUs record by record costs as much as decoding. If the tool does not mind, records
 * are postponed so that many share one time and pass as one time window, but never past a change of
 * maps.
 */
static u64 postpone(struct spe_source *source, u64 time)
{
	const struct spe_index *index = &source->spe->index;
	size_t next;

	if (likely(time >= source->time_window_start && time <= source->time_window_end))
		return source->time_window_end;
	next = search__count_up_to(index->changes.at, index->changes.nr, sizeof(u64), 0, time);
	source->time_window_start = time;
	source->time_window_end = time + min(SPE_MAX_DELAY_NS, TIME_LAST - time);
	if (next < index->changes.nr)
		source->time_window_end = min(source->time_window_end, index->changes.at[next] - 1);
	return source->time_window_end;
}

static u64 find_time(struct spe_source *source, const struct spe_record *record)
{
	const struct spe *spe = source->spe;
	u64 time;

	if (!spe->attribution.is_timed || !spe_record__has(record, SPE_TIMESTAMP))
		return source->buffer->time ?: TIME_LAST;
	time = time_conv__to_ns(&spe->setup.clock, record->timestamp);
	return spe->input->any_order ? postpone(source, time) : time;
}

static void add_entries(struct spe_source *source, struct spe_record *record)
{
	const struct spe *spe = source->spe;
	struct entry entry = { .time = find_time(source, record), .data = record };

	record->cpu = source->queue->cpu;
	record->core = source->core;
	spe_attribution__prepare(record, source->queue->tid, &entry);
	for (size_t i = 0; i < spe->events.nr; i++) {
		entry.evsel = spe->events.at[i].evsel;
		if (spe_selector__matches(&spe->events.at[i], record, source->ordinal))
			vec__push(&source->chunk.entries, entry);
	}
}

/* Returns true if the window is used up, and false if the chunk is full. */
static bool decode_window(struct spe_source *source)
{
	struct spe_record *records = (void *)source->chunk.bytes;

	while (source->nr_records < source->chunk_records) {
		struct spe_record *record = &records[source->nr_records];

		if (!spe_decoder__next(&source->decoder, record))
			return true;
		source->ordinal++;
		if (is_repeat(source, record)) {
			source->nr_repeated++;
		} else if (!spe_opts__keeps(source->spe->opts, record)) {
			source->nr_filtered++;
		} else {
			add_entries(source, record);
			source->nr_records++;
		}
	}
	return false;
}

static int read_window(struct spe_source *source, u8 *window, bool *is_last)
{
	u64 start = source->segment_start + source->decoder.position;
	size_t requested = (source->chunk_records - source->nr_records) * TYPICAL_RECORD_SIZE;
	size_t size = min(requested + 2 * SPE_MAX_RECORD_SIZE, WINDOW_SIZE);
	ssize_t got;

	*is_last = source->segment_end - start <= size;
	size = min(size, source->segment_end - start);
	got = stream__read_at(&source->spe->input->stream, window, size,
			      source->buffer->file_offset + start);
	if (got < 0)
		return got;
	/* The file may have shrunk. */
	*is_last |= (size_t)got < size;
	spe_decoder__feed(&source->decoder, window, got, *is_last);
	return 0;
}

static void decode_chunk(struct task *task, unsigned int worker)
{
	struct spe_source *source = container_of(task, struct spe_source, task);
	size_t size = source->chunk_records * sizeof(struct spe_record);
	u8 window[WINDOW_SIZE];
	bool is_last;

	source->nr_records = 0;
	chunk__reserve(&source->chunk, size);
	vec__reserve(&source->chunk.entries, source->nr_entries);
	/* Another core read this memory last. It comes back far quicker in bulk. */
	memset(source->chunk.bytes, 0, size);
	memset(source->chunk.entries.at, 0, source->nr_entries * sizeof(struct entry));
	while (source->buffer) {
		source->err = read_window(source, window, &is_last);
		if (source->err || !decode_window(source))
			break;
		if (is_last)
			next_segment(source);
	}
	chunk__slice(&source->chunk);
}

/* Goes by two records, so that one corrupt timestamp cannot hold back the rest of the queue. */
static u64 find_flush_limit(const struct chunk *chunk)
{
	const struct entry *last = &vec__last(&chunk->entries), *before = last;

	while (before > chunk->entries.at && before->data == last->data)
		before--;
	return min(before->time, last->time);
}

static void add_up(const struct spe_source *source)
{
	const struct spe_decoder_stats *stats = &source->decoder.stats;
	struct spe *spe = source->spe;

	spe->decoded.records += stats->records;
	spe->decoded.unknown_packets += stats->unknown_packets;
	spe->decoded.truncated_records += stats->truncated_records;
	spe->decoded.bad_aux_records += stats->bad_aux_records;
	spe->decoded.skipped_bytes += stats->skipped_bytes;
	spe->nr_repeated += source->nr_repeated;
	spe->nr_filtered += source->nr_filtered;
}

static int spe_source__read(struct source *base, struct chunk *chunk)
{
	struct spe_source *source = container_of(base, struct spe_source, source);
	struct input *input = source->spe->input;

	if (!source->has_started)
		pool__submit(input->pool, &source->task);
	source->has_started = true;
	pool__wait(input->pool, &source->task);
	if (source->err)
		return diag__cannot(input->diag, source->err, "read", input->name);

	chunk__swap(&source->chunk, chunk);
	source->nr_entries = max(chunk->entries.nr, 1);
	if (chunk->entries.nr)
		base->flush_limit = max(base->flush_limit, find_flush_limit(chunk));
	base->finished = !source->buffer;
	if (base->finished)
		add_up(source);
	else
		pool__submit(input->pool, &source->task);
	return 0;
}

static void spe_source__delete(struct source *base)
{
	struct spe_source *source = container_of(base, struct spe_source, source);

	pool__wait(source->spe->input->pool, &source->task);
	chunk__exit(&source->chunk);
	free(source);
}

struct source *spe_source__new(struct spe *spe, const struct spe_queue *queue)
{
	struct spe_source *source = mem__zalloc(1, sizeof(*source));
	size_t share = MAX_QUEUED_RECORDS / hash__nr(&spe->index.queues);

	source->source = (struct source){ .read = spe_source__read, .delete = spe_source__delete };
	source->spe = spe;
	source->queue = queue;
	source->nr_entries = 1;
	source->chunk_records = min(max(share, MIN_CHUNK_RECORDS), MAX_CHUNK_RECORDS);
	source->core = spe__core(spe, queue);
	if (!spe->attribution.is_timed && !queue->buffers.at->time)
		source->source.flush_limit = TIME_LAST;
	source->task.run = decode_chunk;
	start_buffer(source, queue->buffers.at);
	return &source->source;
}
