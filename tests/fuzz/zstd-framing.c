// SPDX-License-Identifier: GPL-2.0-only
/*
 * A fuzzer cannot get through a compressor by itself. So the input is read as it is, and then its
 * records are packed, cut into COMPRESSED records as its last bytes say, and must read as before.
 */
#include <zstd.h>

#include "tests/support/fuzz.h"
#include "util/event/record.h"
#include "util/input/perf/record-reader.h"

static size_t count_records(const void *data, size_t size, u64 *sum)
{
	struct record_reader reader;
	struct input input = {};
	struct raw_record record;
	size_t nr = 0;
	char *path;

	stream__init(&input.stream, fuzz__file(data, size, &path), "input");
	record_reader__init(&reader, &input, &input.stream, 0, READER_NO_END);
	while (record_reader__next(&reader, &record)) {
		if (record.type >= PERF_RECORD_USER_TYPE_START)
			continue;
		nr++;
		*sum = *sum * 31 + hash__code(record.data, record.size);
	}
	record_reader__exit(&reader);
	stream__exit(&input.stream);
	free(path);
	return nr;
}

/* The length of the plain kernel records that @data starts with. */
static size_t plain_length(const u8 *data, size_t size)
{
	size_t at = 0;

	while (size - at >= sizeof(struct perf_event_header) &&
	       load_u32(data + at, false) < PERF_RECORD_USER_TYPE_START &&
	       record__size(data + at, false) >= sizeof(struct perf_event_header) &&
	       record__size(data + at, false) <= size - at)
		at += record__size(data + at, false);
	return at;
}

static void add_block(struct buf *file, const char *piece, u64 size, bool is_sized)
{
	struct perf_event_header header = { .type = is_sized ? RECORD_COMPRESSED2 :
							       PERF_RECORD_COMPRESSED };

	header.size = sizeof(header) + (is_sized ? sizeof(size) + round_up(size, 8) : size);
	buf__add(file, &header, sizeof(header));
	buf__add(file, &size, is_sized ? sizeof(size) : 0);
	buf__add(file, piece, size);
	buf__repeat(file, 0, is_sized ? (long)(round_up(size, 8) - size) : 0);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t length = plain_length(data, size), capacity = ZSTD_compressBound(length);
	struct buf packed = {}, file = {};
	u64 ignored = 0, before = 0, after = 0;

	count_records(data, size, &ignored);
	packed.size = ZSTD_compress(buf__reserve(&packed, capacity), capacity, data, length, 1);
	for (size_t at = 0, i = 1; size && at < packed.size; i++) {
		u8 choice = data[size - 1 - i % size];
		size_t piece = min(packed.size - at, 1U + choice / 2);

		add_block(&file, packed.data + at, piece, choice % 2);
		at += piece;
	}
	if (count_records(data, length, &before) != count_records(file.data, file.size, &after) ||
	    before != after)
		abort();
	buf__exit(&packed);
	buf__exit(&file);
	return 0;
}
