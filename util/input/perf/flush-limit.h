/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How old a record that is still to come in a perf.data stream can be.
 *
 * A recorder empties one CPU's ring buffer after another, so a file is a series of sorted runs.
 * After each pass over the CPUs it writes FINISHED_ROUND. Whatever is older than the newest record
 * of one pass has been written by the end of the next, and that gives the flush limit.
 *
 * That can hold back two passes over large buffers, and many files have no rounds at all. So if
 * much piles up, a lookahead reader reads ahead, as far as the rounds leave anything open, and
 * notes the oldest time in each block of records. The flush limit is then the oldest time still to
 * come.
 *
 * Two ways of recording break the promise of rounds, which then count for nothing: --overwrite
 * keeps a buffer to the end while others are emptied, and --tail-synthesize writes the maps last.
 */
#ifndef PERFX_INPUT_PERF_FLUSH_LIMIT_H
#define PERFX_INPUT_PERF_FLUSH_LIMIT_H

#include "util/input/perf/block-reader.h"

struct rounds {
	u64 newest;	   /* of all records so far */
	u64 newest_before; /* at the end of the last round */
	u64 flush_limit;
	bool are_void;
};

bool input__breaks_rounds(const struct input *input);

static inline void rounds__finish(struct rounds *rounds)
{
	if (rounds->are_void)
		return;
	rounds->flush_limit = rounds->newest_before;
	rounds->newest_before = rounds->newest;
}

/* A record with no time takes effect at once: before all that is still being held. */
static inline u64 rounds__order(struct rounds *rounds, u64 time)
{
	if (unlikely(!time || time == UINT64_MAX))
		return rounds->flush_limit;
	rounds->newest = max(rounds->newest, time);
	return time;
}

void rounds__add_block(struct rounds *rounds, const struct block_summary *summary);

struct lookahead_reader;

/* Starts at @waiting, the record that @reader gave last. See record_reader__fork(). */
struct lookahead_reader *lookahead_reader__new(struct input *input,
					       const struct record_reader *reader,
					       const struct raw_record *waiting,
					       const struct rounds *rounds);
void lookahead_reader__delete(struct lookahead_reader *lookahead);
/* The oldest time from the record that @successor gave last on. */
u64 lookahead_reader__flush_limit(struct lookahead_reader *lookahead,
				  const struct record_reader *successor,
				  const struct evlist *evlist);

#endif
