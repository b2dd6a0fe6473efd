/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads and frames the plain parts of a seekable perf.data on every core. It takes over from a
 * record reader wherever only the kernel's records follow, and hands back at anything else.
 */
#ifndef PERFX_INPUT_PERF_BLOCK_READER_H
#define PERFX_INPUT_PERF_BLOCK_READER_H

#include "util/input/perf/record-reader.h"

/* What a block holds beside its entries. */
struct block_summary {
	u32 nr_records[PERF_RECORD_FINISHED_ROUND + 1]; /* by type */
	bool has_kernel_samples;
	u64 oldest_time;
	/* The newest time before each FINISHED_ROUND, and then that of the whole block. */
	VEC(u64) newest_times;
};

struct block_reader;

/* With @only_summarizes, it gives no entries. */
struct block_reader *block_reader__new(struct input *input, struct record_reader *reader,
				       bool only_summarizes);
void block_reader__delete(struct block_reader *blocks);

/*
 * Fills the empty @chunk from @waiting on, which is the record that the reader gave last, and moves
 * the reader past those records. The result is valid until the next call. Returns NULL, with
 * nothing changed, where the record reader has to go on by itself.
 */
const struct block_summary *block_reader__read(struct block_reader *blocks,
					       const struct raw_record *waiting,
					       struct chunk *chunk);
/* Tells of a record that a block cannot hold, so that none is read right after it. */
void block_reader__note_exception(struct block_reader *blocks, const struct raw_record *record);

#endif
