// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/perf/stackless.h"

#include "util/event/sample.h"
#include "util/input/perf/record-index.h"

/* One read takes the fields after a stack copy, and those of the next sample before its own. */
#define READ_SIZE (1 * KiB)

struct stackless_reader {
	const struct stackless_range *range;
	struct buf *out;
	size_t record_start; /* in @out, which ends with what has been read from there on */
	u64 position;	     /* of the next read */
	struct arena scratch;
};

static u8 *get_record(const struct stackless_reader *reader)
{
	return (u8 *)reader->out->data + reader->record_start;
}

static size_t get_read_size(const struct stackless_reader *reader)
{
	return reader->out->size - reader->record_start;
}

/* Returns whether the first @size bytes of the current record could be read. */
static bool read_record_start(struct stackless_reader *reader, size_t size)
{
	u64 data_end = reader->range->data_end;

	if (get_read_size(reader) < size && reader->position < data_end) {
		size_t requested = min(max(size - get_read_size(reader), READ_SIZE),
				       data_end - reader->position);
		ssize_t got =
			stream__read_at(reader->range->stream, buf__reserve(reader->out, requested),
					requested, reader->position);

		reader->out->size += max(got, 0);
		reader->position += max(got, 0);
	}
	return get_read_size(reader) >= size;
}

/* Removes @size bytes at @offset of the current record, whether they have been read or not. */
static void skip_bytes(struct stackless_reader *reader, size_t offset, size_t size)
{
	size_t nr_read = min(size, get_read_size(reader) - offset);

	memmove(get_record(reader) + offset, get_record(reader) + offset + nr_read,
		get_read_size(reader) - offset - nr_read);
	reader->out->size -= nr_read;
	reader->position += size - nr_read;
}

/* A copy is its size, its bytes, and the number of those that are filled. An empty one is a 0. */
static void skip_stack_copy(struct stackless_reader *reader, u16 record_size)
{
	const struct evsel *evsel;
	size_t offset, known_size;
	u64 copy_size;

	if (!read_record_start(reader, min(record_size, READ_SIZE / 2)))
		return;
	known_size = min(record_size, get_read_size(reader));
	evsel = evlist__find_sample_event(reader->range->evlist, get_record(reader), known_size);
	/* With no IP field, the address of a sample comes from its stack. */
	if (!evsel || !evsel__has(evsel, PERF_SAMPLE_IP))
		return;
	arena__reset(&reader->scratch);
	offset = evsel__find_user_stack(evsel, get_record(reader), known_size, &reader->scratch);
	copy_size = offset ? load_u64(get_record(reader) + offset, false) : 0;
	if (!copy_size || copy_size > record_size ||
	    offset + copy_size + 2 * sizeof(u64) > record_size)
		return;
	memset(get_record(reader) + offset, 0, sizeof(u64));
	skip_bytes(reader, offset + sizeof(u64), copy_size + sizeof(u64));
	record_size -= copy_size + sizeof(u64);
	memcpy(get_record(reader) + offsetof(struct perf_event_header, size), &record_size,
	       sizeof(record_size));
}

static bool read_record(struct stackless_reader *reader)
{
	u32 type;

	if (!read_record_start(reader, sizeof(struct perf_event_header)))
		return false;
	type = load_u32(get_record(reader), false);
	if (record__size(get_record(reader), false) < sizeof(struct perf_event_header) ||
	    !(is_kernel_record(type) || type == PERF_RECORD_FINISHED_ROUND))
		return false;
	if (type == PERF_RECORD_SAMPLE)
		skip_stack_copy(reader, record__size(get_record(reader), false));
	if (!read_record_start(reader, record__size(get_record(reader), false)))
		return false;
	reader->record_start += record__size(get_record(reader), false);
	return true;
}

u64 stackless_range__read(const struct stackless_range *range, size_t max_size, struct buf *out)
{
	struct stackless_reader reader = { range, out, .position = range->first };
	u64 offset = range->first;

	out->size = 0;
	while (offset < range->limit && reader.record_start < max_size && read_record(&reader))
		offset = reader.position - get_read_size(&reader);
	out->size = reader.record_start;
	arena__exit(&reader.scratch);
	return offset;
}
