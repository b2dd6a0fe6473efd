/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Walks the records of one perf.data stream. It knows how records are framed, and unpacks zstd
 * records in passing, but not what any of them mean.
 */
#ifndef PERFX_INPUT_PERF_RECORD_READER_H
#define PERFX_INPUT_PERF_RECORD_READER_H

#include "util/base/cursor.h"
#include "util/input/input.h"

/* For an end that is not known: a pipe's, or that of a killed recorder's file. */
#define READER_NO_END UINT64_MAX

struct read_window {
	u8 *store;
	size_t size;
	size_t at, end; /* the bytes not yet walked */
	u64 offset;	/* of @at, in its stream */
};

struct record_reader {
	struct stream *stream;
	u64 start, end;
	bool swap;
	/* Why it stopped before the end, or NULL, and at what offset in the file. */
	const char *corruption;
	u64 corruption_offset;
	int err; /* the stream's failure */
	u64 nr_records;
	/* private */
	u64 position; /* of the next read; readers can share a seekable stream */
	struct read_window plain, unpacked;
	u8 *own_store; /* of @plain, while that has a borrowed one */
	u64 payload_left;
	size_t stride; /* the most to read at once; 0 for no limit */
	struct ZSTD_DCtx_s *zstd;
	const u8 *packed; /* in @plain: what the decoder has yet to take */
	size_t packed_left;
	bool is_unpacking;
	bool is_truncated; /* the last record was a COMPRESSED one that the file ends in */
};

static inline bool is_compressed(u32 type)
{
	return type == PERF_RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}

/* Reads @input's records from offset @start to @end of @stream. */
void record_reader__init(struct record_reader *reader, const struct input *input,
			 struct stream *stream, u64 start, u64 end);
/* Starts @copy where @reader is now. It needs a stream that has been seekable since zstd began. */
void record_reader__fork(struct record_reader *copy, const struct record_reader *reader);
/* Makes the stream seekable, from the start of the window on. A failure is put in @err. */
bool record_reader__spool(struct record_reader *reader);
/* It may be called more than once. */
void record_reader__exit(struct record_reader *reader);

/* As stream__wait_for_data(), for what follows the last record. */
bool record_reader__wait_for_data(const struct record_reader *reader, int timeout_ms);
/* Returns false at the end or on corruption. @record->data is valid until the next call. */
bool record_reader__next(struct record_reader *reader, struct raw_record *record);
/*
 * Spares a copy: the reader moves @last, the record that it gave last, to the @size bytes at
 * @store, and reads the following ones there too. They stay until the caller reuses @store. Returns
 * false, with nothing changed, if the records are compressed.
 */
bool record_reader__borrow(struct record_reader *reader, u8 *store, size_t size,
			   struct raw_record *last);
/* The loan ends by itself when the store is full, or compressed records begin. */
static inline bool record_reader__is_borrowing(const struct record_reader *reader)
{
	return reader->own_store;
}

/* Ends it now. @last, which may be NULL, moves back. */
void record_reader__unread(struct record_reader *reader, struct raw_record *last);

/* Continues at @offset of a plain, seekable stream. Others have read @nr_skipped records. */
void record_reader__seek(struct record_reader *reader, u64 offset, u64 nr_skipped);

/* Appends the payload of the last record to @out. Otherwise the next call skips it. */
bool record_reader__read_payload(struct record_reader *reader, struct buf *out);

#endif
