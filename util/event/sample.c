// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fields of a SAMPLE record follow one another with no tags, and not in the order of their
 * sample_type bits. This file is that order, top to bottom; perf_output_sample() in the kernel is
 * its source (the comment in perf_event.h is wrong about CGROUP and AUX).
 */
#include "util/event/sample.h"

#include "util/base/text.h"
#include "util/event/record.h"

/* A sample with none but these needs no struct sample_extras. */
#define COMMON_FIELDS                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |  \
	 PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

const struct sample_extras sample_no_extras;

struct parser {
	struct cursor cursor;
	const struct perf_event_attr *attr;
	u64 fields;
	struct arena *scratch;
};

static inline u64 word_if(struct parser *parser, u64 present)
{
	return present ? cursor__u64(&parser->cursor) : 0;
}

static inline u64 field(struct parser *parser, u64 bit)
{
	return word_if(parser, parser->fields & bit);
}

static const unaligned_u64 *swapped_copy(const u8 *words, u64 nr, struct arena *scratch)
{
	u64 *copy = arena__alloc(scratch, nr * sizeof(u64));

	for (u64 i = 0; i < nr; i++)
		copy[i] = load_u64(words + i * sizeof(u64), true);
	return copy;
}

/* Reads @nr elements of @width words each, in the host's byte order. */
static inline const unaligned_u64 *parse_words(struct parser *parser, u64 nr, size_t width)
{
	const void *words = cursor__array(&parser->cursor, nr, width * sizeof(u64));

	if (unlikely(parser->cursor.swap) && words)
		return swapped_copy(words, nr * width, parser->scratch);
	return words;
}

static void parse_read(struct parser *parser, struct sample_read *read)
{
	u64 format = parser->attr->read_format;
	bool is_group = format & PERF_FORMAT_GROUP;
	u64 first = cursor__u64(&parser->cursor); /* how many members, or the one value */
	struct counter_value *counters;

	word_if(parser, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	word_if(parser, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (is_group && first > parser->cursor.left / sizeof(u64)) {
		parser->cursor.overrun = true;
		return;
	}
	read->nr = is_group ? first : 1;
	read->counters = counters = arena__alloc(parser->scratch, read->nr * sizeof(*counters));
	for (u64 i = 0; i < read->nr; i++) {
		counters[i].value = is_group ? cursor__u64(&parser->cursor) : first;
		counters[i].id = word_if(parser, format & PERF_FORMAT_ID);
		counters[i].lost = word_if(parser, format & PERF_FORMAT_LOST);
	}
}

/* A big-endian compiler lays bit-fields out from the top of the word. */
static u64 flags_from_big_endian(u64 flags)
{
	static const u8 widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3 };
	u64 result = 0;

	for (size_t i = 0, shift = 0; i < ARRAY_SIZE(widths); shift += widths[i++])
		result |= (flags >> (64 - shift - widths[i]) & (BIT(widths[i]) - 1)) << shift;
	return result;
}

static void parse_branches(struct parser *parser, struct sample *sample)
{
	u64 type = parser->attr->branch_sample_type;
	u64 nr = cursor__u64(&parser->cursor);

	word_if(parser, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	sample->branches = (const void *)parse_words(parser, nr, 3);
	sample->branch_nr = nr;
	if (sample->branches && parser->cursor.swap != HOST_IS_BIG_ENDIAN) {
		struct branch *copy =
			arena__copy(parser->scratch, sample->branches, nr * sizeof(*copy));

		for (u64 i = 0; i < nr; i++)
			copy[i].flags = flags_from_big_endian(copy[i].flags);
		sample->branches = copy;
	}
	if (sample->evsel->has_branch_counters)
		cursor__array(&parser->cursor, nr, sizeof(u64));
}

/* How many vectors and how many words in each, the same for predicates, then all their words. */
static void skip_vector_regs(struct cursor *cursor)
{
	u64 nr_words = 0;

	for (int kind = 0; kind < 2; kind++) {
		u64 nr = (u16)cursor__u64(cursor);

		nr_words += nr * (u16)cursor__u64(cursor);
	}
	cursor__array(cursor, nr_words, sizeof(u64));
}

static void parse_regs(struct parser *parser, u64 bit, u64 mask, struct sample_regs *regs)
{
	regs->abi = field(parser, bit);
	if (regs->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	regs->mask = mask;
	regs->values = parse_words(parser, __builtin_popcountll(mask), 1);
	if (regs->abi & REGS_ABI_SIMD)
		skip_vector_regs(&parser->cursor);
	regs->abi &= ~REGS_ABI_SIMD;
}

static void parse_user_stack(struct parser *parser, struct sample_extras *extras)
{
	u64 size = field(parser, PERF_SAMPLE_STACK_USER), filled;

	if (!size)
		return;
	extras->user_stack = cursor__bytes(&parser->cursor, size);
	filled = cursor__u64(&parser->cursor);
	extras->user_stack_size = min(filled, size);
}

static void parse_to_user_stack(struct parser *parser, struct sample *sample,
				struct sample_extras *extras)
{
	if (parser->fields & PERF_SAMPLE_BRANCH_STACK)
		parse_branches(parser, sample);
	parse_regs(parser, PERF_SAMPLE_REGS_USER, parser->attr->sample_regs_user,
		   &extras->user_regs);
}

static void parse_tail(struct parser *parser, struct sample *sample, struct sample_extras *extras)
{
	parse_to_user_stack(parser, sample, extras);
	parse_user_stack(parser, extras);
	extras->weight = field(parser, PERF_SAMPLE_WEIGHT_TYPE);
	if (parser->fields & PERF_SAMPLE_WEIGHT_STRUCT) {
		extras->weight3 = extras->weight >> 48;
		extras->weight2 = extras->weight >> 32;
		extras->weight = (u32)extras->weight;
	}
	extras->data_src = field(parser, PERF_SAMPLE_DATA_SRC);
	extras->transaction = field(parser, PERF_SAMPLE_TRANSACTION);
	parse_regs(parser, PERF_SAMPLE_REGS_INTR, parser->attr->sample_regs_intr,
		   &extras->intr_regs);
	extras->phys_addr = field(parser, PERF_SAMPLE_PHYS_ADDR);
	extras->cgroup = field(parser, PERF_SAMPLE_CGROUP);
	extras->data_page_size = field(parser, PERF_SAMPLE_DATA_PAGE_SIZE);
	extras->code_page_size = field(parser, PERF_SAMPLE_CODE_PAGE_SIZE);
	extras->aux_size = field(parser, PERF_SAMPLE_AUX);
	cursor__bytes(&parser->cursor, extras->aux_size);
}

/* The fields of fixed size, whose offsets evlist__add() has computed. */
static inline void parse_head(const struct evsel *evsel, const u8 *record, bool swap,
			      struct sample *sample)
{
	sample->misc = load_u16(record + offsetof(struct perf_event_header, misc), swap);
	if (evsel->ip_offset)
		sample->ip = load_u64(record + evsel->ip_offset, swap);
	if (evsel->tid_offset) {
		sample->pid = load_u32(record + evsel->tid_offset, swap);
		sample->tid = load_u32(record + evsel->tid_offset + sizeof(u32), swap);
	}
	if (evsel->time_offset)
		sample->time = load_u64(record + evsel->time_offset, swap);
	if (evsel->cpu_offset)
		sample->cpu = load_u32(record + evsel->cpu_offset, swap);
	sample->period = evsel->period_offset ? load_u64(record + evsel->period_offset, swap) :
						evsel->attr.sample_period;
}

[[gnu::always_inline]] static inline void parse_middle(struct parser *parser, struct sample *sample,
						       struct sample_extras *extras)
{
	struct cursor *cursor = &parser->cursor;

	if (extras && parser->fields & PERF_SAMPLE_READ)
		parse_read(parser, &extras->read);
	if (parser->fields & PERF_SAMPLE_CALLCHAIN) {
		u64 nr = cursor__u64(cursor);

		sample->callchain = parse_words(parser, nr, 1);
		sample->callchain_nr = nr;
	}
	if (parser->fields & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor__u32(cursor);
		sample->raw = cursor__bytes(cursor, sample->raw_size);
	}
}

/* The head was of the task that made way; the raw data has the sleeper and its user frames. */
static void unpack_raw(struct parser *parser, struct sample *sample, struct sample_extras *extras)
{
	struct cursor *cursor = &parser->cursor;
	u64 nr;

	sample->period = cursor__u64(cursor);
	sample->callchain_nr = nr = cursor__u64(cursor);
	sample->callchain = parse_words(parser, nr, 1);
	sample->ip = sample->callchain && nr > 1 ? sample->callchain[1] : 0;
	sample->misc = PERF_RECORD_MISC_USER;
	if (extras)
		extras->cgroup = cursor__u64(cursor);
}

static inline struct parser start_parser(const struct evsel *evsel, const u8 *record, bool swap,
					 struct arena *scratch)
{
	return (struct parser){ cursor__over(record + evsel->head_size,
					     record__size(record, swap) - evsel->head_size, swap),
				&evsel->attr, evsel->attr.sample_type, scratch };
}

[[gnu::noinline]] static int parse_any_sample(const struct evsel *evsel, const u8 *record,
					      struct arena *scratch, struct sample *sample)
{
	struct parser parser = start_parser(evsel, record, evsel->swap, scratch);
	struct sample_extras *extras =
		parser.fields & ~COMMON_FIELDS ? arena__new(scratch, struct sample_extras) : NULL;

	parse_head(evsel, record, evsel->swap, sample);
	sample->extras = extras ?: &sample_no_extras;
	if (extras && evsel->addr_offset)
		extras->addr = load_u64(record + evsel->addr_offset, evsel->swap);
	if (unlikely(evsel->is_packed)) {
		unpack_raw(&parser, sample, extras);
	} else {
		parse_middle(&parser, sample, extras);
		if (extras)
			parse_tail(&parser, sample, extras);
	}
	return parser.cursor.overrun ? -EBADMSG : 0;
}

static inline bool is_common(const struct evsel *evsel)
{
	return !evsel->swap && !evsel->is_packed && !(evsel->attr.sample_type & ~COMMON_FIELDS);
}

/* The same steps with constant arguments, which leave only a few instructions. */
[[gnu::always_inline]] static inline int
parse_common_sample(const struct evsel *evsel, const u8 *record, struct sample *sample)
{
	struct parser parser = start_parser(evsel, record, false, NULL);

	parse_head(evsel, record, false, sample);
	parse_middle(&parser, sample, NULL);
	return parser.cursor.overrun ? -EBADMSG : 0;
}

int evsel__parse_sample(const struct evsel *evsel, const void *record, struct arena *scratch,
			struct sample *sample)
{
	sample__init(sample, evsel);
	if (unlikely(record__size(record, evsel->swap) < evsel->head_size))
		return -EBADMSG;
	return is_common(evsel) ? parse_common_sample(evsel, record, sample) :
				  parse_any_sample(evsel, record, scratch, sample);
}

/* The compiler drops the parsing of the fields that are not used here. */
bool evsel__digest_sample(const struct evsel *evsel, const void *record, bool with_chain,
			  struct sample_digest *digest)
{
	struct sample sample = {};

	if (evsel->decode || !is_common(evsel) || !evsel->ip_offset ||
	    record__size(record, false) < evsel->head_size ||
	    parse_common_sample(evsel, record, &sample))
		return false;
	digest->period = sample.period;
	digest->time = sample.time;
	digest->addresses = sample__digest_addresses(&sample, sample.callchain,
						     with_chain ? sample.callchain_nr : 0);
	return true;
}

size_t evsel__find_user_stack(const struct evsel *evsel, const void *record, size_t size,
			      struct arena *scratch)
{
	struct sample_extras extras;
	struct parser parser;
	struct sample sample;

	if (!evsel__has(evsel, PERF_SAMPLE_STACK_USER) || evsel->is_packed ||
	    size < evsel->head_size)
		return 0;
	sample__init(&sample, evsel);
	parser = start_parser(evsel, record, evsel->swap, scratch);
	parser.cursor.left = size - evsel->head_size;
	parse_middle(&parser, &sample, &extras);
	parse_to_user_stack(&parser, &sample, &extras);
	return parser.cursor.overrun || parser.cursor.left < sizeof(u64) ?
		       0 :
		       size - parser.cursor.left;
}

u8 named_frame__cpumode(const struct named_frame *frame)
{
	const char *name = frame->dso ? text__basename(frame->dso) : "";

	/* A broken chain has words of any value, so the top bit alone does not tell. */
	if (frame->address >> 52 == 0xfff || text__starts_with(name, "[kernel.") ||
	    text__starts_with(name, "vmlinux") || text__ends_with(name, ".ko"))
		return PERF_RECORD_MISC_KERNEL;
	return PERF_RECORD_MISC_USER;
}
