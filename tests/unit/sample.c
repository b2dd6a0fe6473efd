// SPDX-License-Identifier: GPL-2.0-only
/* Writes samples with random sets of fields, in the order that the kernel does, and parses them. */
#include "util/event/sample.h"
#include "util/base/buf.h"
#include "util/event/record.h"

#include "tests/support/unit.h"

#define NR_SAMPLE_BITS 25
#define MAX_WORDS      1024

/* Every value that is written is also noted, and the parsed sample must give the same list. */
struct writer {
	struct buf bytes;
	bool swap;
	u64 seed;
	u64 values[MAX_WORDS];
	size_t nr_values, nr_checked;
};

static void put(struct writer *writer, u64 value, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		size_t byte = writer->swap == HOST_IS_BIG_ENDIAN ? i : size - 1 - i;

		buf__add_char(&writer->bytes, (char)(value >> 8 * byte));
	}
}

static u64 put_noted(struct writer *writer, u64 value, size_t size)
{
	put(writer, value, size);
	return writer->values[writer->nr_values++] = value;
}

static void put_words(struct writer *writer, u64 nr)
{
	while (nr--)
		put_noted(writer, unit__random(&writer->seed), 8);
}

/* For what the parser steps over. */
static void put_unread_words(struct writer *writer, u64 nr)
{
	while (nr--)
		put(writer, unit__random(&writer->seed), 8);
}

static u64 put_count(struct writer *writer, u64 unit)
{
	return put_noted(writer, unit__random(&writer->seed) % 5 * unit, 8);
}

static void put_bytes(struct writer *writer, u64 nr)
{
	while (nr--)
		put_noted(writer, (u8)unit__random(&writer->seed), 1);
}

static void put_read(struct writer *writer, u64 format)
{
	u64 nr = format & PERF_FORMAT_GROUP ? put_count(writer, 1) : 1;

	put_words(writer, !(format & PERF_FORMAT_GROUP));
	put_unread_words(writer, __builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
								PERF_FORMAT_TOTAL_TIME_RUNNING)));
	put_words(writer, nr * __builtin_popcountll(format & (PERF_FORMAT_GROUP | PERF_FORMAT_ID |
							      PERF_FORMAT_LOST)));
}

static void put_branches(struct writer *writer, u64 type)
{
	u64 nr = put_count(writer, 1);

	put_unread_words(writer, !!(type & PERF_SAMPLE_BRANCH_HW_INDEX));
	for (u64 i = 0; i < nr; i++) {
		u64 cycles = (u16)unit__random(&writer->seed);

		put_words(writer, 2);
		/* Mispredicted, and the cycles. Big-endian bit-fields start from the top. */
		put(writer,
		    writer->swap == HOST_IS_BIG_ENDIAN ? 1 | cycles << 4 : BIT(63) | cycles << 44,
		    8);
		writer->values[writer->nr_values++] = 1 | cycles << 4;
	}
	put_unread_words(writer, type & BRANCH_SAMPLE_COUNTERS ? nr : 0);
}

static void put_regs(struct writer *writer, u64 mask)
{
	if (put_noted(writer, unit__random(&writer->seed) % 3, 8))
		put_words(writer, __builtin_popcountll(mask));
}

static void put_stack(struct writer *writer)
{
	u64 size = unit__random(&writer->seed) % 3 * 8, filled = size / 2;

	put(writer, size, 8);
	put_bytes(writer, filled);
	buf__repeat(&writer->bytes, 0, (long)(size - filled));
	if (size)
		put(writer, filled, 8);
}

#define HAS(field) (!!(attr->sample_type & PERF_SAMPLE_##field))

static void put_sample(struct writer *writer, const struct perf_event_attr *attr)
{
	put_unread_words(writer, HAS(IDENTIFIER));
	put_words(writer, HAS(IP));
	for (int i = 0; i < 2 * HAS(TID); i++)
		put_noted(writer, (u32)unit__random(&writer->seed), 4);
	put_words(writer, HAS(TIME) + HAS(ADDR));
	put_unread_words(writer, HAS(ID) + HAS(STREAM_ID));
	if (HAS(CPU)) {
		put_noted(writer, (u32)unit__random(&writer->seed), 4);
		put(writer, 0, 4);
	}
	put_words(writer, HAS(PERIOD));
	if (HAS(READ))
		put_read(writer, attr->read_format);
	if (HAS(CALLCHAIN))
		put_words(writer, put_count(writer, 1));
	if (HAS(RAW))
		put_bytes(writer, put_noted(writer, 4 + unit__random(&writer->seed) % 3 * 8, 4));
	if (HAS(BRANCH_STACK))
		put_branches(writer, attr->branch_sample_type);
	if (HAS(REGS_USER))
		put_regs(writer, attr->sample_regs_user);
	if (HAS(STACK_USER))
		put_stack(writer);
	put_words(writer, HAS(WEIGHT_TYPE) + HAS(DATA_SRC) + HAS(TRANSACTION));
	if (HAS(REGS_INTR))
		put_regs(writer, attr->sample_regs_intr);
	put_words(writer, HAS(PHYS_ADDR) + HAS(CGROUP) + HAS(DATA_PAGE_SIZE) + HAS(CODE_PAGE_SIZE));
	if (HAS(AUX))
		put_unread_words(writer, put_count(writer, 8) / 8);
}

/* A value that differs stops the count, which the test then finds short. */
static void got(struct writer *writer, bool present, u64 value)
{
	if (present && writer->nr_checked < MAX_WORDS)
		writer->nr_checked += writer->values[writer->nr_checked] == value ? 1 : MAX_WORDS;
}

static void got_words(struct writer *writer, const unaligned_u64 *words, u64 nr)
{
	for (u64 i = 0; i < nr; i++)
		got(writer, true, words[i]);
}

static void got_bytes(struct writer *writer, const u8 *bytes, u64 nr)
{
	for (u64 i = 0; i < nr; i++)
		got(writer, true, bytes[i]);
}

static void got_read(struct writer *writer, u64 format, const struct sample_read *read)
{
	got(writer, true, format & PERF_FORMAT_GROUP ? read->nr : read->counters[0].value);
	for (u64 i = 0; i < read->nr; i++) {
		got(writer, format & PERF_FORMAT_GROUP, read->counters[i].value);
		got(writer, format & PERF_FORMAT_ID, read->counters[i].id);
		got(writer, format & PERF_FORMAT_LOST, read->counters[i].lost);
	}
}

static void got_regs(struct writer *writer, bool present, const struct sample_regs *regs)
{
	u64 value;

	got(writer, present, regs->abi);
	for (unsigned int nr = 0; nr < 64; nr++)
		if (sample_regs__get(regs, nr, &value))
			got(writer, true, value);
}

static void got_sample(struct writer *writer, const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->evsel->attr;
	const struct sample_extras *extras = sample->extras;

	got(writer, HAS(IP), sample->ip);
	got(writer, HAS(TID), (u32)sample->pid);
	got(writer, HAS(TID), (u32)sample->tid);
	got(writer, HAS(TIME), sample->time);
	got(writer, HAS(ADDR), extras->addr);
	got(writer, HAS(CPU), (u32)sample->cpu);
	got(writer, HAS(PERIOD), sample->period);
	if (HAS(READ))
		got_read(writer, attr->read_format, &extras->read);
	got(writer, HAS(CALLCHAIN), sample->callchain_nr);
	got_words(writer, sample->callchain, sample->callchain_nr);
	got(writer, HAS(RAW), sample->raw_size);
	got_bytes(writer, sample->raw, sample->raw_size);
	got(writer, HAS(BRANCH_STACK), sample->branch_nr);
	got_words(writer, (const void *)sample->branches, 3 * (u64)sample->branch_nr);
	got_regs(writer, HAS(REGS_USER), &extras->user_regs);
	got_bytes(writer, extras->user_stack, extras->user_stack_size);
	got(writer, HAS(WEIGHT_TYPE),
	    extras->weight | (u64)extras->weight2 << 32 | (u64)extras->weight3 << 48);
	got(writer, HAS(DATA_SRC), extras->data_src);
	got(writer, HAS(TRANSACTION), extras->transaction);
	got_regs(writer, HAS(REGS_INTR), &extras->intr_regs);
	got(writer, HAS(PHYS_ADDR), extras->phys_addr);
	got(writer, HAS(CGROUP), extras->cgroup);
	got(writer, HAS(DATA_PAGE_SIZE), extras->data_page_size);
	got(writer, HAS(CODE_PAGE_SIZE), extras->code_page_size);
	got(writer, HAS(AUX), extras->aux_size);
}

static struct evsel random_event(u64 *seed)
{
	struct evsel evsel = { .swap = unit__random(seed) & 1 };

	evsel.attr.sample_type = unit__random(seed) % BIT(NR_SAMPLE_BITS);
	evsel.attr.read_format = unit__random(seed) % PERF_FORMAT_MAX;
	evsel.attr.branch_sample_type = unit__random(seed) % BIT(20);
	evsel.has_branch_counters = evsel.attr.branch_sample_type & BRANCH_SAMPLE_COUNTERS;
	evsel.attr.sample_regs_user = unit__random(seed) & 0xf00000000000ff0f;
	evsel.attr.sample_regs_intr = unit__random(seed) & 0xfff;
	evsel__compute_offsets(&evsel);
	return evsel;
}

/* The record has an allocation of its own, so that a sanitizer sees a read past its end. */
static u8 *make_record(const struct writer *body, size_t body_size)
{
	struct writer record = { .swap = body->swap };
	u8 *exact;

	put(&record, PERF_RECORD_SAMPLE, 4);
	put(&record, PERF_RECORD_MISC_USER, 2);
	put(&record, sizeof(struct perf_event_header) + body_size, 2);
	buf__add(&record.bytes, body->bytes.data, body_size);
	exact = memcpy(mem__alloc(record.bytes.size), record.bytes.data, record.bytes.size);
	buf__exit(&record.bytes);
	return exact;
}

TEST(any_set_of_fields_parses_back_and_no_part_of_it_does)
{
	struct arena scratch = {};

	for (u64 round = 0; round < 5000; round++) {
		struct writer writer = { .seed = round };
		struct evsel evsel = random_event(&writer.seed);
		struct sample sample;
		u8 *record;

		writer.swap = evsel.swap;
		put_sample(&writer, &evsel.attr);
		record = make_record(&writer, writer.bytes.size);
		ASSERT_EQ(0, evsel__parse_sample(&evsel, record, &scratch, &sample));
		got_sample(&writer, &sample);
		ASSERT_EQ(writer.nr_values, writer.nr_checked)
		TH_LOG("sample_type %#llx", evsel.attr.sample_type);
		free(record);

		record = make_record(&writer, unit__random(&writer.seed) % writer.bytes.size);
		ASSERT_EQ(-EBADMSG, evsel__parse_sample(&evsel, record, &scratch, &sample));
		free(record);
		buf__exit(&writer.bytes);
		arena__reset(&scratch);
	}
	arena__exit(&scratch);
}

TEST_HARNESS_MAIN
