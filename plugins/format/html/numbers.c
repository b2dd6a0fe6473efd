// SPDX-License-Identifier: GPL-2.0-only
/*
 * The call tree and its costs are one stream of numbers, which is a third of the size of JSON and
 * much quicker to parse. It has the paths in preorder. Each has:
 *
 * - the depth at which it leaves the path before it, the number of its further names, and those;
 * - the number of its cells. A cell is a thread, an event, a line, and the number of its slices;
 * - for each slice: its bucket less the one before, and twice its samples, plus 1 if its period
 *   follows. Otherwise each sample has the mean period of the last slice that stated one.
 *
 * Buckets are numbered from 1, and bucket 0 has the samples with no time. The stream's last line
 * has the numbers of nodes, cells and slices.
 *
 * A number is written five bits at a time, the lowest first, as the characters from '?' to '~'.
 * The upper 32 of those say that more bits follow. None can end a script element.
 */
#include "numbers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "../rows.h"

struct stream {
	const struct page *page;
	atomic_size_t nr_nodes, nr_cells, nr_slices;
};

struct cell_member {
	struct cell_key {
		uint32_t thread, event, line;
	} key;
	const struct page_entry *entry;
};

struct bucket_sum {
	uint64_t samples, period;
};

/* What a worker needs for a range of paths. */
struct encoder {
	const struct page *page;
	struct perfx_buf *out;
	PERFX_ARRAY(struct cell_member) members;	/* of one path */
	struct bucket_sum *sums;			/* of one cell, by bucket */
	uint64_t used_buckets[MAX_NR_BUCKETS / 64 + 1]; /* a bitmap */
	size_t nr_used_buckets;
	uint64_t mean_period; /* 0 if the next slice must state its period */
	size_t nr_nodes, nr_cells, nr_slices;
};

static void add_number(struct perfx_buf *out, uint64_t number)
{
	static const size_t max_digits = 13;

	if (out->cap - out->size < max_digits)
		out->data = perfx__grow(out->data, &out->cap, out->size + max_digits, 1);
	for (; number >= 32; number /= 32)
		out->data[out->size++] = (char)('?' + 32 + number % 32);
	out->data[out->size++] = (char)('?' + number);
}

static void add_to_bucket(struct encoder *encoder, uint32_t bucket, struct bucket_sum more)
{
	struct bucket_sum *sum = &encoder->sums[bucket];

	if (!more.samples && !more.period)
		return;
	encoder->nr_used_buckets += !sum->samples && !sum->period;
	encoder->used_buckets[bucket / 64] |= 1ULL << bucket % 64;
	sum->samples += more.samples;
	sum->period += more.period;
}

static void add_entry(struct encoder *encoder, const struct page_entry *entry)
{
	const struct buckets *buckets = &encoder->page->buckets;
	struct bucket_sum untimed = { entry->samples, entry->period };

	for (size_t i = 0; i < entry->nr_slices; i++) {
		const struct perfx_time_slice *slice = &entry->slices[i];
		uint32_t offset_ms = slice->time_ms - (uint32_t)buckets->starts_ms[entry->input];

		add_to_bucket(encoder, offset_ms / buckets->width_ms + 1,
			      (struct bucket_sum){ slice->samples, slice->period });
		untimed.samples -= slice->samples;
		untimed.period -= slice->period;
	}
	add_to_bucket(encoder, 0, untimed);
}

static void write_sum(struct encoder *encoder, struct bucket_sum sum)
{
	bool has_period = !encoder->mean_period || sum.period != sum.samples * encoder->mean_period;

	add_number(encoder->out, 2 * sum.samples + has_period);
	if (has_period) {
		add_number(encoder->out, sum.period);
		encoder->mean_period = sum.samples ? sum.period / sum.samples : 0;
	}
}

/* Writes the sums, and clears them. */
static void write_slices(struct encoder *encoder)
{
	add_number(encoder->out, encoder->nr_used_buckets);
	encoder->nr_slices += encoder->nr_used_buckets;
	for (uint32_t word = 0, previous = 0; encoder->nr_used_buckets;
	     encoder->nr_used_buckets--) {
		uint32_t bucket;

		while (!encoder->used_buckets[word])
			word++;
		bucket = 64 * word + __builtin_ctzll(encoder->used_buckets[word]);
		encoder->used_buckets[word] &= encoder->used_buckets[word] - 1;
		add_number(encoder->out, bucket - previous);
		write_sum(encoder, encoder->sums[bucket]);
		encoder->sums[bucket] = (struct bucket_sum){};
		previous = bucket;
	}
}

static int compare_members(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct cell_key));
}

static bool ends_cell(const struct encoder *encoder, size_t index)
{
	const struct cell_member *member = &encoder->members.at[index];

	return index + 1 == encoder->members.nr || compare_members(member, member + 1);
}

/* Lists the entries of @path, with those of each cell together. Returns the number of cells. */
static size_t list_members(struct encoder *encoder, const struct perfx_path *path)
{
	const struct page *page = encoder->page;
	size_t nr_cells = 0;

	encoder->members.nr = 0;
	for (uint32_t i = path->last_item; i != PERFX_NO_INDEX; i = page->items.at[i].previous) {
		const struct page_entry *entry = &page->entries.at[i];

		__builtin_prefetch(entry->slices);
		*perfx_array__add(&encoder->members) = (struct cell_member){
			{ entry->thread, entry->event, page->items.at[i].self }, entry
		};
	}
	if (encoder->members.nr > 1)
		qsort(encoder->members.at, encoder->members.nr, sizeof(struct cell_member),
		      compare_members);
	for (size_t i = 0; i < encoder->members.nr; i++)
		nr_cells += ends_cell(encoder, i);
	return nr_cells;
}

static void write_path(struct encoder *encoder, const struct perfx_path *path)
{
	size_t nr_cells = list_members(encoder, path);
	struct perfx_buf *out = encoder->out;

	add_number(out, path->nr_shared);
	add_number(out, path->depth - path->nr_shared);
	for (uint32_t depth = path->nr_shared; depth < path->depth; depth++)
		add_number(out, path->names[depth]);
	add_number(out, nr_cells);
	for (size_t i = 0; i < encoder->members.nr; i++) {
		const struct cell_member *member = &encoder->members.at[i];

		add_entry(encoder, member->entry);
		if (!ends_cell(encoder, i))
			continue;
		add_number(out, member->key.thread);
		add_number(out, member->key.event);
		add_number(out, member->key.line);
		write_slices(encoder);
	}
	encoder->nr_nodes += path->depth - path->nr_shared;
	encoder->nr_cells += nr_cells;
}

static void format_paths(void *context, size_t start, size_t end, struct perfx_buf *out)
{
	struct stream *stream = context;
	struct encoder encoder = { stream->page, out };

	encoder.sums = perfx__zalloc(stream->page->buckets.nr + 1, sizeof(*encoder.sums));
	for (size_t i = start; i < end; i++)
		write_path(&encoder, stream->page->paths->at[i]);
	stream->nr_nodes += encoder.nr_nodes;
	stream->nr_cells += encoder.nr_cells;
	stream->nr_slices += encoder.nr_slices;
	free(encoder.sums);
	free(encoder.members.at);
}

void page__write_numbers(const struct page *page, struct perfx_buf *out)
{
	struct stream stream = { page, .nr_nodes = 1 };

	rows__append(out, page->pool, page->paths->nr, format_paths, &stream);
	perfx_buf__add_text(out, "\n");
	add_number(out, stream.nr_nodes);
	add_number(out, stream.nr_cells);
	add_number(out, stream.nr_slices);
}
