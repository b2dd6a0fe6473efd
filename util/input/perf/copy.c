// SPDX-License-Identifier: GPL-2.0-only
/*
 * Zeroing a stack copy keeps every size and offset of an uncompressed recording. Compressed records
 * change size, so in a perf.data with a header they move to the end, followed by a second copy of
 * the feature table. No other section moves.
 */
#include "util/input/perf/copy.h"

#include <byteswap.h>
#include <zstd.h>

#include "util/event/record.h"
#include "util/input/perf/record-reader.h"

#define BLOCK_SIZE	MiB
#define MAX_RECORD_SIZE UINT16_MAX

struct copier {
	const struct input *input;
	struct stream *stream;
	const struct stack_usage *usage;
	struct copy_sink *sink; /* NULL while the size is being measured */
	u64 size;		/* of the output so far */
	struct buf record, block;
	struct arena scratch;
	ZSTD_CCtx *zstd; /* NULL unless the recording is compressed */
	int err;
};

static void emit(struct copier *copier, const void *data, size_t size)
{
	copier->size += size;
	if (copier->sink && !copier->err)
		copier->err = copier->sink->write(copier->sink, data, size);
}

static void emit_zeros(struct copier *copier, u64 size)
{
	void *zeros = memset(buf__reserve(&copier->block, BLOCK_SIZE), 0, BLOCK_SIZE);

	for (u64 done = 0; done < size; done += BLOCK_SIZE)
		emit(copier, zeros, min(BLOCK_SIZE, size - done));
}

static void fail_to_read(struct copier *copier)
{
	copier->err = copier->err ?:
			      diag__error(copier->input->diag, -EIO,
					  "cannot read all of '%s' again", copier->input->name);
}

static void copy_range(struct copier *copier, u64 start, u64 end)
{
	void *block = buf__reserve(&copier->block, BLOCK_SIZE);

	for (; start < end && !copier->err; start += BLOCK_SIZE) {
		size_t size = min(BLOCK_SIZE, end - start);

		if (stream__read_at(copier->stream, block, size, start) != (ssize_t)size)
			fail_to_read(copier);
		emit(copier, block, size);
	}
}

/* Returns the sample in @raw without its unused stack. A malformed one is blanked whole. */
static const void *scrub_sample(struct copier *copier, const struct raw_record *raw)
{
	const struct evlist *evlist = &copier->input->evlist;
	const struct evsel *evsel = evlist__find_sample_event(evlist, raw->data, raw->size);
	u8 *copy = memcpy(buf__reserve(&copier->record, raw->size), raw->data, raw->size), *stack;
	struct sample sample;

	arena__reset(&copier->scratch);
	if (!evsel || evsel__parse_sample(evsel, raw->data, &copier->scratch, &sample)) {
		memset(copy + sizeof(struct perf_event_header), 0xff,
		       raw->size - sizeof(struct perf_event_header));
	} else if (sample.extras->user_stack) {
		/* The allotted size precedes it. The unfilled part has stale ring buffer data. */
		stack = copy + (sample.extras->user_stack - raw->data);
		memset(stack, 0, load_u64(stack - sizeof(u64), evlist->swap));
		stack_usage__copy_used(copier->usage, sample.extras, stack);
	}
	return copy;
}

/* Each sample becomes one COMPRESSED record, which fits because its stack is mostly zeros. */
static void emit_compressed(struct copier *copier, const void *data, size_t size)
{
	struct perf_event_header *header = (void *)buf__reserve(&copier->block, BLOCK_SIZE);
	ZSTD_outBuffer out = { header, MAX_RECORD_SIZE, sizeof(*header) };
	bool swap = copier->input->evlist.swap;
	ZSTD_inBuffer in = { data, size };
	size_t left;

	do {
		out.pos = sizeof(*header);
		left = ZSTD_compressStream2(copier->zstd, &out, &in, ZSTD_e_flush);
		if (ZSTD_isError(left))
			fatal__out_of_memory();
		*header = (struct perf_event_header){
			.type = swap ? bswap_32(PERF_RECORD_COMPRESSED) : PERF_RECORD_COMPRESSED,
			.size = swap ? bswap_16(out.pos) : out.pos,
		};
		emit(copier, header, out.pos);
	} while (left);
}

static void copy_record(struct copier *copier, struct record_reader *reader,
			const struct raw_record *raw)
{
	if (raw->type == PERF_RECORD_SAMPLE)
		(copier->zstd ? emit_compressed : emit)(copier, scrub_sample(copier, raw),
							raw->size);
	else if (raw->type != PERF_RECORD_COMPRESSED && raw->type != RECORD_COMPRESSED2)
		emit(copier, raw->data, raw->size);
	if (raw->payload_size) {
		record_reader__read_payload(reader, &copier->record);
		emit(copier, copier->record.data, copier->record.size);
		copier->record.size = 0;
	}
}

/* Returns the size of what it has written. */
static u64 copy_records(struct copier *copier, u64 start, u64 end)
{
	u64 old_size = copier->size;
	struct record_reader reader;
	struct raw_record raw;

	if (copier->zstd)
		ZSTD_CCtx_reset(copier->zstd, ZSTD_reset_session_only);
	record_reader__init(&reader, copier->input, copier->stream, start, end);
	while (!copier->err && record_reader__next(&reader, &raw))
		copy_record(copier, &reader, &raw);
	if (reader.err)
		fail_to_read(copier);
	/* What follows corruption may hold stacks. Zeros in its place still read as corruption. */
	if (!copier->zstd)
		emit_zeros(copier, end - start - min(copier->size - old_size, end - start));
	else if (reader.corruption)
		emit_zeros(copier, sizeof(struct perf_event_header));
	record_reader__exit(&reader);
	return copier->size - old_size;
}

static u64 measure_records(struct copier *copier, u64 start, u64 end)
{
	struct copy_sink *sink = copier->sink;
	u64 size;

	if (!copier->zstd)
		return end - start;
	copier->sink = NULL;
	size = copy_records(copier, start, end);
	copier->sink = sink;
	return size;
}

/* The records from @start on are the rest of the stream. */
static void copy_to_end(struct copier *copier, u64 start)
{
	u64 end = copier->stream->size;

	copier->sink->begin(copier->sink, start + measure_records(copier, start, end));
	copy_range(copier, 0, start);
	copy_records(copier, start, end);
}

static void copy_header(struct copier *copier, struct file_section data)
{
	size_t offset = offsetof(struct file_header, data);

	if (copier->input->evlist.swap)
		data = (struct file_section){ bswap_64(data.offset), bswap_64(data.size) };
	copy_range(copier, 0, offset);
	emit(copier, &data, sizeof(data));
	copy_range(copier, offset + sizeof(data), copier->input->header.data.offset);
}

static void copy_compressed_file(struct copier *copier, u64 start, u64 end)
{
	const struct input *input = copier->input;
	u64 old_size = copier->stream->size, records_size = measure_records(copier, start, end);
	u64 table_size = 0;

	if (input->is_truncated) {
		copier->sink->begin(copier->sink, start + records_size);
		copy_header(copier, (struct file_section){ start });
		copy_records(copier, start, end);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(input->header.features); i++)
		table_size += __builtin_popcountll(input->header.features[i]) *
			      sizeof(struct file_section);
	table_size = min(table_size, old_size - end);
	copier->sink->begin(copier->sink, old_size + records_size + table_size);
	copy_header(copier, (struct file_section){ old_size, records_size });
	emit_zeros(copier, end - start);
	copy_range(copier, end, old_size);
	copy_records(copier, start, end);
	copy_range(copier, end, end + table_size);
}

static void copy_file(struct copier *copier)
{
	struct file_section data = copier->input->header.data;
	u64 size = copier->stream->size, start = min(data.offset, size);
	u64 end = copier->input->is_truncated ? size : start + data.size;

	if (copier->zstd && start >= offsetof(struct file_header, event_types)) {
		copy_compressed_file(copier, start, end);
		return;
	}
	copier->sink->begin(copier->sink,
			    size - (end - start) + measure_records(copier, start, end));
	copy_range(copier, 0, start);
	copy_records(copier, start, end);
	copy_range(copier, end, size);
}

int input__copy(const struct input *input, const struct stream *stream,
		const struct stack_usage *usage, struct copy_sink *sink)
{
	struct stream alias = *stream; /* shares the descriptor, and has its own position */
	struct copier copier = { input, &alias, usage, sink };
	const u64 *counts = input->stats.records;

	if (counts[PERF_RECORD_COMPRESSED] || counts[RECORD_COMPRESSED2])
		copier.zstd = mem__check(ZSTD_createCCtx());
	if (!usage || !evlist__has(&input->evlist, PERF_SAMPLE_STACK_USER)) {
		sink->begin(sink, stream->size);
		copy_range(&copier, 0, stream->size);
	} else if (stream != &input->stream) {
		copy_to_end(&copier, 0);
	} else if (!input__has(input, INPUT_HAS_FILE_HEADER)) {
		copy_to_end(&copier, input->header.size);
	} else {
		copy_file(&copier);
	}
	ZSTD_freeCCtx(copier.zstd);
	buf__exit(&copier.record);
	buf__exit(&copier.block);
	arena__exit(&copier.scratch);
	return copier.err;
}
