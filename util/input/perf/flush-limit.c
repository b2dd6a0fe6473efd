// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/perf/flush-limit.h"

#include "util/input/perf/record-index.h"

#define RECORDS_PER_BLOCK 256

struct block {
	u64 number;
	u64 oldest; /* of its records */
};

struct lookahead_reader {
	struct record_reader reader;
	struct raw_record record; /* the next one to note, if @has_record */
	bool has_record;
	struct rounds rounds;
	/* From @first on, the blocks ahead that hold something older than all after them. */
	VEC(struct block) blocks;
	size_t first;
	struct block_reader *parallel_reader;
	struct arena scratch;
};

bool input__breaks_rounds(const struct input *input)
{
	vec__for_each(evsel, &input->evlist.events)
		if ((*evsel)->attr.write_backward)
			return true;
	return env__has_option(&input->env, 0, "--tail-synthesize");
}

void rounds__add_block(struct rounds *rounds, const struct block_summary *summary)
{
	vec__for_each(newest, &summary->newest_times) {
		rounds->newest = max(rounds->newest, *newest);
		if (newest != &vec__last(&summary->newest_times))
			rounds__finish(rounds);
	}
}

struct lookahead_reader *lookahead_reader__new(struct input *input,
					       const struct record_reader *reader,
					       const struct raw_record *waiting,
					       const struct rounds *rounds)
{
	struct lookahead_reader *lookahead = mem__alloc(sizeof(*lookahead));

	*lookahead = (struct lookahead_reader){ .record = *waiting,
						.has_record = true,
						.rounds = *rounds };
	record_reader__fork(&lookahead->reader, reader);
	lookahead->parallel_reader = block_reader__new(input, &lookahead->reader, true);
	return lookahead;
}

void lookahead_reader__delete(struct lookahead_reader *lookahead)
{
	if (!lookahead)
		return;
	block_reader__delete(lookahead->parallel_reader);
	record_reader__exit(&lookahead->reader);
	vec__exit(&lookahead->blocks);
	arena__exit(&lookahead->scratch);
	free(lookahead);
}

/* The block of the record that @reader gave last. */
static u64 get_block(const struct record_reader *reader)
{
	return (reader->nr_records - 1) / RECORDS_PER_BLOCK;
}

static void add_time(struct lookahead_reader *lookahead, u64 time)
{
	u64 number = get_block(&lookahead->reader);

	while (lookahead->blocks.nr > lookahead->first &&
	       vec__last(&lookahead->blocks).oldest >= time)
		lookahead->blocks.nr--;
	if (lookahead->blocks.nr == lookahead->first ||
	    vec__last(&lookahead->blocks).number != number)
		vec__push(&lookahead->blocks, (struct block){ number, time });
}

static void read_one_record(struct lookahead_reader *lookahead, const struct evlist *evlist)
{
	const struct raw_record *raw = &lookahead->record;
	struct entry entry;

	if (raw->type == PERF_RECORD_FINISHED_ROUND)
		rounds__finish(&lookahead->rounds);
	/* perf adds LOST_SAMPLES at the very end, with no time, and nothing waits for it. */
	if (is_kernel_record(raw->type) && raw->type != PERF_RECORD_LOST_SAMPLES &&
	    !entry__of_record(evlist, raw, raw->data, &lookahead->scratch, &entry))
		add_time(lookahead, rounds__order(&lookahead->rounds, entry.time));
	if (raw->type != PERF_RECORD_SAMPLE)
		arena__reset(&lookahead->scratch);
	if (!is_kernel_record(raw->type))
		block_reader__note_exception(lookahead->parallel_reader, raw);
}

/* The times of a block count as those of its last record, which is the cautious choice. */
static bool read_many_records(struct lookahead_reader *lookahead)
{
	const struct block_summary *summary =
		block_reader__read(lookahead->parallel_reader, &lookahead->record, NULL);

	if (!summary)
		return false;
	rounds__add_block(&lookahead->rounds, summary);
	add_time(lookahead, summary->oldest_time);
	return true;
}

static void read_ahead(struct lookahead_reader *lookahead, const struct evlist *evlist)
{
	if (!read_many_records(lookahead))
		read_one_record(lookahead, evlist);
	lookahead->has_record = record_reader__next(&lookahead->reader, &lookahead->record);
	if (!lookahead->has_record)
		record_reader__exit(&lookahead->reader);
}

u64 lookahead_reader__flush_limit(struct lookahead_reader *lookahead,
				  const struct record_reader *successor,
				  const struct evlist *evlist)
{
	u64 block = get_block(successor);

	for (;; read_ahead(lookahead, evlist)) {
		u64 oldest = FLUSH_LIMIT_END;

		while (lookahead->first < lookahead->blocks.nr &&
		       lookahead->blocks.at[lookahead->first].number < block)
			lookahead->first++;
		if (lookahead->first < lookahead->blocks.nr)
			oldest = lookahead->blocks.at[lookahead->first].oldest;
		else
			lookahead->first = lookahead->blocks.nr = 0;
		if (!lookahead->has_record || lookahead->rounds.flush_limit >= oldest)
			return oldest;
	}
}
