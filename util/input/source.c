// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/source.h"

#include <errno.h>

#include "util/input/stream.h"

void chunk__reserve(struct chunk *chunk, size_t size)
{
	chunk->size = size;
	if (chunk->capacity >= size)
		return;
	free(chunk->bytes);
	chunk->bytes = mem__alloc_bulk(size);
	chunk->capacity = size;
}

void chunk__slice(struct chunk *chunk)
{
	const struct entry *entries = chunk->entries.at;

	for (size_t end = 1; end <= chunk->entries.nr; end++)
		if (end == chunk->entries.nr || !entries[end].evsel ||
		    !entries__are_alike(&entries[end - 1], &entries[end]) ||
		    entries[end].time < entries[end - 1].time)
			vec__push(&chunk->slice_ends, end);
}

void chunk__add_implied_comm(struct chunk *chunk, const struct evsel *evsel, u64 time,
			     struct comm_record comm)
{
	struct record *record = arena__alloc(&chunk->arena, sizeof(*record));

	*record = (struct record){
		.type = PERF_RECORD_COMM,
		.is_implied = true,
		.pid = comm.pid,
		.tid = comm.tid,
		.cpu = -1,
		.time = time,
		.evsel = evsel,
		.comm = comm,
	};
	vec__push(&chunk->entries, (struct entry){ time, record, NULL, -1, -1 });
}

void chunk__swap(struct chunk *a, struct chunk *b)
{
	u8 content[offsetof(struct chunk, kind)];

	memcpy(content, a, sizeof(content));
	memcpy(a, b, sizeof(content));
	memcpy(b, content, sizeof(content));
}

void chunk__reset(struct chunk *chunk)
{
	chunk->entries.nr = chunk->slice_ends.nr = chunk->size = 0;
	arena__reset(&chunk->arena);
}

void chunk__exit(struct chunk *chunk)
{
	vec__exit(&chunk->entries);
	vec__exit(&chunk->slice_ends);
	arena__exit(&chunk->arena);
	free(chunk->bytes);
}

int sample_block__read(const struct sample_block *block, struct chunk *chunk)
{
	ssize_t size;

	/* Few distinct sizes let a chunk's storage serve again. */
	chunk__reserve(chunk, round_up(block->size, 64 * KiB));
	size = stream__read_at(block->stream, chunk->bytes, block->size, block->offset);
	return size < 0 ? (int)size : size == block->size ? 0 : -ESTALE;
}

static int expand_slice(const struct sample_block *block, const struct block_slice *slice,
			struct chunk *chunk)
{
	struct entry entry = block->origins[slice->origin_index];
	const struct evsel *evsel = entry.evsel;

	for (size_t i = 0, offset = slice->offset, size; i < slice->nr_samples;
	     i++, offset += size) {
		size = sample_block__get_record_size(block, chunk->bytes, offset, evsel);
		if (!size)
			return -ESTALE;
		entry.data = chunk->bytes + offset;
		entry.time = load_u64(chunk->bytes + offset + evsel->time_offset, evsel->swap);
		vec__push(&chunk->entries, entry);
	}
	return 0;
}

int sample_block__expand(const struct sample_block *block, struct chunk *chunk)
{
	int err = sample_block__read(block, chunk);

	for (u32 i = 0; !err && i < block->nr_slices; i++)
		err = expand_slice(block, &block->slices[i], chunk);
	return err;
}
