// SPDX-License-Identifier: GPL-2.0-only
/*
 * A record is an 8-byte header, whose size field counts the header too, and a body. Sizes need not
 * be multiples of 8. There are three complications:
 *
 * - TRACING_DATA and AUXTRACE are followed by a payload that the size does not count.
 * - simpleperf's own records can be longer than 64 KiB. We treat their body as a payload.
 * - The bodies of all COMPRESSED records form one zstd stream of further records, and a boundary
 *   between two of them can fall anywhere. Plain records lie between. So there are two windows:
 *   one on the file, and one on the decoder's output.
 */
#include "util/input/perf/record-reader.h"

#include <zstd.h>

#define HEADER_SIZE sizeof(struct perf_event_header)
/* Several times the largest record, and small enough to stay in the cache. */
#define WINDOW_SIZE (256 * KiB)
/*
 * Reads start small and grow. At the start of a file, the next ones go to a borrowed store. After a
 * payload that was skipped, another is likely to come soon.
 */
#define FIRST_STRIDE	      512
#define RECORD_SIMPLEPERF_END (RECORD_SIMPLEPERF_START + 256)

void record_reader__init(struct record_reader *reader, const struct input *input,
			 struct stream *stream, u64 start, u64 end)
{
	*reader = (struct record_reader){
		.stream = stream,
		.start = start,
		.end = end,
		.swap = input->evlist.swap,
		.position = start,
		.stride = stream->seekable ? FIRST_STRIDE : 0,
		.plain = { mem__alloc(WINDOW_SIZE), WINDOW_SIZE, .offset = start },
	};
}

void record_reader__fork(struct record_reader *copy, const struct record_reader *reader)
{
	struct raw_record skipped;

	*copy = *reader;
	copy->plain.store = memcpy(mem__alloc(WINDOW_SIZE), reader->plain.store, reader->plain.end);
	if (!reader->zstd)
		return;
	/* A decoder's state cannot be copied, so reach it again. */
	*copy = (struct record_reader){
		.stream = reader->stream,
		.end = reader->end,
		.swap = reader->swap,
		.position = reader->start,
		.plain = { copy->plain.store, WINDOW_SIZE, .offset = reader->start },
	};
	while (copy->nr_records < reader->nr_records && record_reader__next(copy, &skipped))
		;
}

bool record_reader__spool(struct record_reader *reader)
{
	const struct read_window *plain = &reader->plain;

	if (!reader->stream->seekable) {
		stream__unread(reader->stream, plain->store, plain->end);
		reader->err = stream__spool(reader->stream, NULL, NULL);
	}
	return !reader->err;
}

void record_reader__exit(struct record_reader *reader)
{
	free(reader->plain.store);
	free(reader->unpacked.store);
	ZSTD_freeDCtx(reader->zstd);
	reader->plain.store = reader->unpacked.store = NULL;
	reader->zstd = NULL;
}

static bool give_up(struct record_reader *reader, const char *corruption)
{
	if (!reader->corruption) {
		reader->corruption = corruption;
		reader->corruption_offset = reader->plain.offset;
	}
	return false;
}

static inline size_t window__left(const struct read_window *window)
{
	return window->end - window->at;
}

static inline void window__advance(struct read_window *window, size_t size)
{
	window->at += size;
	window->offset += size;
}

/* Moves what is left, and before it the @last record if there is one, to the start of @store. */
static void window__move(struct read_window *window, u8 *store, size_t size,
			 struct raw_record *last)
{
	size_t from = last ? (size_t)(last->data - window->store) : window->at;

	memmove(store, window->store + from, window->end - from);
	*window = (struct read_window){ store, size, window->at - from, window->end - from,
					window->offset };
	if (last)
		last->data = store;
}

bool record_reader__borrow(struct record_reader *reader, u8 *store, size_t size,
			   struct raw_record *last)
{
	if (reader->zstd || size < WINDOW_SIZE)
		return false;
	reader->own_store = reader->plain.store;
	window__move(&reader->plain, store, size, last);
	return true;
}

void record_reader__unread(struct record_reader *reader, struct raw_record *last)
{
	window__move(&reader->plain, reader->own_store ?: reader->plain.store, WINDOW_SIZE, last);
	reader->own_store = NULL;
}

void record_reader__seek(struct record_reader *reader, u64 offset, u64 nr_skipped)
{
	reader->plain.at = reader->plain.end = 0;
	reader->position = reader->plain.offset = offset;
	reader->stride = FIRST_STRIDE;
	reader->nr_records += nr_skipped;
}

static bool read_more(struct record_reader *reader)
{
	struct read_window *plain = &reader->plain;
	size_t size;
	ssize_t got;

	/* However small a pipe's reads are, its start stays for record_reader__spool(). */
	if ((!reader->own_store && reader->stream->seekable) || plain->end == plain->size)
		record_reader__unread(reader, NULL);
	/* What is not walked yet must always fit in our own store. */
	size = min(plain->size - plain->end, WINDOW_SIZE - window__left(plain));
	size = min(size, reader->stride ?: WINDOW_SIZE);
	reader->stride = reader->stride < WINDOW_SIZE ? 4 * reader->stride : 0;
	size = min(size, reader->end - reader->position);
	got = reader->stream->seekable ?
		      stream__read_at(reader->stream, plain->store + plain->end, size,
				      reader->position) :
		      stream__read_available(reader->stream, plain->store + plain->end, size);
	reader->err = min(got, 0);
	plain->end += max(got, 0);
	reader->position += max(got, 0);
	return got > 0;
}

static void unpack_more(struct record_reader *reader)
{
	ZSTD_inBuffer in = { reader->packed, reader->packed_left, 0 };
	ZSTD_outBuffer out = { reader->unpacked.store, WINDOW_SIZE, 0 };

	window__move(&reader->unpacked, out.dst, WINDOW_SIZE, NULL);
	out.pos = reader->unpacked.end;
	if (ZSTD_isError(ZSTD_decompressStream(reader->zstd, &out, &in)))
		give_up(reader, reader->unpacked.offset || out.pos ?
					"corrupt zstd data" :
					"zstd data that is corrupt, or began in an earlier file of "
					"--switch-output,");
	reader->unpacked.end = out.pos;
	reader->packed += in.pos;
	reader->packed_left -= in.pos;
	/* With the window full, the decoder may be holding output back. */
	reader->is_unpacking = reader->packed_left || out.pos == out.size;
}

/* @present is less than the record's size if the file ends inside it. */
static void start_unpacking(struct record_reader *reader, struct raw_record *record, size_t present)
{
	struct cursor body;
	u64 size;

	if (reader->own_store)
		record_reader__unread(reader, record);
	body = cursor__over(record->data + HEADER_SIZE, present - HEADER_SIZE, reader->swap);
	size = record->type == RECORD_COMPRESSED2 ? cursor__u64(&body) : body.left;

	if (!reader->zstd) {
		reader->zstd = mem__check(ZSTD_createDCtx());
		reader->unpacked.store = mem__alloc(WINDOW_SIZE);
	}
	reader->packed = body.at;
	reader->packed_left = min(size, body.left);
	reader->is_unpacking = true;
}

static void find_payload(const struct record_reader *reader, struct raw_record *record)
{
	struct cursor body =
		cursor__over(record->data + HEADER_SIZE, record->size - HEADER_SIZE, reader->swap);

	if (record->type == PERF_RECORD_AUXTRACE)
		record->payload_size = cursor__u64(&body);
	/* Old simpleperf has the tracing data inside the record. */
	else if (record->type == PERF_RECORD_HEADER_TRACING_DATA && body.left <= sizeof(u64))
		record->payload_size = cursor__u32(&body);
}

/* Takes the next record of @window, if all of it is there. */
static inline bool consume_record(struct record_reader *reader, struct read_window *window,
				  struct raw_record *record)
{
	const u8 *data = window->store + window->at;
	u32 type, size;
	u64 payload_size = 0;

	if (window__left(window) < HEADER_SIZE)
		return false;
	type = load_u32(data, reader->swap);
	size = record__size(data, reader->swap);
	if (unlikely(type > RECORD_SIMPLEPERF_START && type < RECORD_SIMPLEPERF_END)) {
		size |= (u32)load_u16(data + offsetof(struct perf_event_header, misc), reader->swap)
			<< 16;
		payload_size = size - min(size, HEADER_SIZE);
		size -= payload_size;
	}
	if (unlikely(size < HEADER_SIZE))
		return give_up(reader, "impossible record size");
	*record = (struct raw_record){ data, type, size, window->offset, payload_size };
	if (size > window__left(window))
		return false;
	window__advance(window, size);
	reader->nr_records++;
	return true;
}

static bool consume_unpacked(struct record_reader *reader, struct raw_record *record)
{
	while (!consume_record(reader, &reader->unpacked, record)) {
		if (!reader->is_unpacking || reader->corruption)
			return false;
		unpack_more(reader);
	}
	return true;
}

/* Consumes the pending payload, into @out if that is not NULL. */
static bool pass_payload(struct record_reader *reader, struct buf *out)
{
	struct read_window *plain = &reader->plain;

	while (reader->payload_left) {
		size_t size = min(reader->payload_left, window__left(plain));
		u64 limit = min(reader->end, reader->stream->size);

		if (out)
			buf__add(out, plain->store + plain->at, size);
		window__advance(plain, size);
		reader->payload_left -= size;
		if (!out && reader->stream->seekable && reader->position <= limit &&
		    reader->payload_left <= limit - reader->position) {
			reader->position += reader->payload_left;
			plain->offset += reader->payload_left;
			reader->stride = FIRST_STRIDE;
			reader->payload_left = 0;
		}
		if (reader->payload_left && !read_more(reader))
			return give_up(reader, "truncated payload");
	}
	return true;
}

bool record_reader__read_payload(struct record_reader *reader, struct buf *out)
{
	return pass_payload(reader, out);
}

/*
 * The data has ended. Returns true if a truncated COMPRESSED record may still hold complete blocks.
 */
static bool reach_end(struct record_reader *reader, struct raw_record *truncated)
{
	size_t left = window__left(&reader->plain);

	if (left > HEADER_SIZE && is_compressed(truncated->type) && !reader->is_truncated) {
		start_unpacking(reader, truncated, left);
		return reader->is_truncated = true;
	}
	if (left)
		return give_up(reader, "truncated record");
	if (reader->end != READER_NO_END && reader->position < reader->end)
		return give_up(reader, "truncated data");
	return window__left(&reader->unpacked) && give_up(reader, "truncated zstd data");
}

bool record_reader__wait_for_data(const struct record_reader *reader, int timeout_ms)
{
	return window__left(&reader->plain) || window__left(&reader->unpacked) ||
	       stream__wait_for_data(reader->stream, timeout_ms);
}

bool record_reader__next(struct record_reader *reader, struct raw_record *record)
{
	if (unlikely(reader->payload_left))
		pass_payload(reader, NULL);
	for (;;) {
		if (reader->zstd && consume_unpacked(reader, record))
			return true;
		if (unlikely(reader->corruption))
			return false;
		if (likely(consume_record(reader, &reader->plain, record)))
			break;
		if (reader->corruption)
			return false;
		if (read_more(reader))
			continue;
		/* Reading moved the window, so find the truncated record again. */
		consume_record(reader, &reader->plain, record);
		if (!reach_end(reader, record))
			return false;
	}
	if (unlikely(record->type >= PERF_RECORD_USER_TYPE_START)) {
		find_payload(reader, record);
		reader->payload_left = record->payload_size;
		if (is_compressed(record->type))
			start_unpacking(reader, record, record->size);
	}
	return true;
}
