// SPDX-License-Identifier: GPL-2.0-only
/*
 * A pprof profile is a table: each sample is a stack, with one value for each sample type. Every
 * type becomes an event, except one that counts the samples of the type after it:
 *
 *	samples/count  cpu/nanoseconds		one event, "cpu"
 *	cycles_sample/count  cycles_event/count	one event, "cycles", from perf_to_profile
 *	alloc_objects/count  alloc_space/bytes	two events, whose samples are not counted
 */
#include "util/input/pprof/pprof.h"

#include "util/base/slice.h"
#include "util/base/text.h"
#include "util/input/pprof/tables.h"

/* Samples share locations, so a small file could otherwise ask for any amount of memory. */
#define MAX_NR_FRAMES (256 * MiB)

/* clang-format off */
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT, NR_VALUE_TYPE_FIELDS };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STR, LABEL_NUM, NR_LABEL_FIELDS };
/* clang-format on */

struct value_type {
	const char *type, *unit;
};

struct pprof_reader {
	struct sums_source *sums;
	struct pprof_tables tables;
	VEC(struct value_type) types;
	struct value_type period_type;
	const char *default_type;
	u64 period;
	u64 label_fields; /* the PERF_SAMPLE_* bits that labels have given */
	VEC(const struct sum_origin *) origins;
	struct protobuf_integers values; /* by origin, and then by type */
	struct protobuf_integers location_ids;
	VEC(const struct named_frame *) stack;
};

static bool is_message(u64 field_number)
{
	return field_number < PROFILE_STRING_TABLE || field_number == PROFILE_PERIOD_TYPE;
}

static bool is_valid_field(const struct protobuf_field *field)
{
	if (field->number >= NR_PROFILE_FIELDS)
		return false;
	if (is_message(field->number))
		return field->type == WIRE_BYTES &&
		       protobuf__read_integers(field->bytes, (u64[1]){}, 1);
	if (field->number == PROFILE_STRING_TABLE)
		return field->type == WIRE_BYTES;
	return field->type == WIRE_VARINT ||
	       (field->number == PROFILE_COMMENT && field->type == WIRE_BYTES);
}

bool pprof_input__detect(const void *start, size_t size)
{
	struct cursor profile = cursor__over(start, size, false);
	struct protobuf_field field;
	bool is_binary = false;

	/* Short text can parse too, but has no tag of field 1, and no empty string. */
	while (protobuf__read_field(&profile, &field)) {
		if (!is_valid_field(&field))
			return false;
		is_binary |= field.bytes.left ?
				     is_message(field.number) &&
					     memchr(field.bytes.at, '\b', field.bytes.left) :
				     field.number == PROFILE_STRING_TABLE;
	}
	return is_binary && !profile.left;
}

static struct value_type read_value_type(struct pprof_tables *tables, struct cursor message)
{
	u64 fields[NR_VALUE_TYPE_FIELDS];

	tables->nr_invalid += !protobuf__read_integers(message, fields, ARRAY_SIZE(fields));
	return (struct value_type){ pprof_tables__get_string(tables, fields[VALUE_TYPE_TYPE]),
				    pprof_tables__get_string(tables, fields[VALUE_TYPE_UNIT]) };
}

/* Returns the offset at which @profile stops being valid, which is its size if all of it is. */
static size_t read_header(struct pprof_reader *reader, struct cursor profile)
{
	struct pprof_tables *tables = &reader->tables;
	size_t size = profile.left, offset = 0;
	struct protobuf_field field;

	for (; protobuf__read_field(&profile, &field); offset = size - profile.left) {
		if (field.number == PROFILE_SAMPLE_TYPE)
			vec__push(&reader->types, read_value_type(tables, field.bytes));
		else if (field.number == PROFILE_PERIOD_TYPE)
			reader->period_type = read_value_type(tables, field.bytes);
		else if (field.number == PROFILE_PERIOD)
			reader->period = field.value;
		else if (field.number == PROFILE_DEFAULT_SAMPLE_TYPE)
			reader->default_type = pprof_tables__get_string(tables, field.value);
	}
	return offset;
}

/* These are the labels that perfx and perf_to_profile write. An id may be a number or a string. */
static void read_label(struct pprof_reader *reader, struct cursor message,
		       struct sum_origin *origin)
{
	struct pprof_tables *tables = &reader->tables;
	u64 fields[NR_LABEL_FIELDS], number;
	const char *key, *text;
	bool is_id;

	tables->nr_invalid += !protobuf__read_integers(message, fields, ARRAY_SIZE(fields));
	key = pprof_tables__get_string(tables, fields[LABEL_KEY]);
	text = pprof_tables__get_string(tables, fields[LABEL_STR]);
	number = fields[LABEL_NUM];
	is_id = (!*text || text__to_u64(text, &number)) && number <= INT32_MAX;
	if (is_id && !strcmp(key, "pid"))
		origin->pid = number;
	else if (is_id && !strcmp(key, "tid"))
		origin->tid = number;
	else if (is_id && !strcmp(key, "cpu"))
		origin->cpu = number;
	else if (*text && !strcmp(key, "comm"))
		origin->process_comm = text;
	else if (*text && !strcmp(key, "thread_comm"))
		origin->comm = text;
}

static void read_labels(struct pprof_reader *reader, struct cursor sample,
			struct sum_origin *origin)
{
	struct protobuf_field field;

	while (protobuf__read_field(&sample, &field))
		if (field.number == SAMPLE_LABEL)
			read_label(reader, field.bytes, origin);
	/* With no tid, all of a process counts as its main thread. */
	if (origin->tid < 0)
		origin->tid = origin->pid;
	reader->label_fields |=
		(origin->tid >= 0 ? PERF_SAMPLE_TID : 0) | (origin->cpu >= 0 ? PERF_SAMPLE_CPU : 0);
	reader->sums->has_comms |= origin->comm || origin->process_comm;
}

static void read_stack(struct pprof_reader *reader)
{
	reader->stack.nr = 0;
	vec__for_each(id, &reader->location_ids) {
		const struct pprof_location *location =
			pprof_tables__get_location(&reader->tables, *id);

		for (size_t i = 0; i < location->nr_frames; i++)
			vec__push(&reader->stack, &location->frames[i]);
	}
}

static void read_sample(struct pprof_reader *reader, struct cursor sample)
{
	size_t first_value = reader->values.nr;
	struct cursor message = sample;
	struct protobuf_field field;
	struct sum_origin *origin;
	bool is_valid = true;

	reader->location_ids.nr = 0;
	while (protobuf__read_field(&message, &field)) {
		if (field.number == SAMPLE_LOCATION_ID)
			is_valid &= protobuf_field__unpack(&field, &reader->location_ids);
		else if (field.number == SAMPLE_VALUE)
			is_valid &= protobuf_field__unpack(&field, &reader->values);
	}
	if (!is_valid || message.overrun || reader->values.nr - first_value != reader->types.nr) {
		reader->values.nr = first_value;
		reader->sums->input->stats.malformed_records++;
		return;
	}
	read_stack(reader);
	origin = sums_source__new_origin(reader->sums, reader->stack.at, reader->stack.nr);
	read_labels(reader, sample, origin);
	vec__push(&reader->origins, origin);
}

static u64 count_frames(struct pprof_reader *reader, struct cursor sample)
{
	struct protobuf_field field;
	u64 nr_frames = 0;

	reader->location_ids.nr = 0;
	while (protobuf__read_field(&sample, &field))
		if (field.number == SAMPLE_LOCATION_ID)
			protobuf_field__unpack(&field, &reader->location_ids);
	vec__for_each(id, &reader->location_ids)
		nr_frames += pprof_tables__get_location(&reader->tables, *id)->nr_frames;
	return nr_frames;
}

/* This pass comes first, so that a profile past the limit is rejected in little memory. */
static int check_frame_count(struct pprof_reader *reader, struct cursor profile)
{
	const struct input *input = reader->sums->input;
	u64 nr_frames = 0, nr_invalid = reader->tables.nr_invalid;
	struct protobuf_field field;

	while (nr_frames <= MAX_NR_FRAMES && protobuf__read_field(&profile, &field))
		if (field.number == PROFILE_SAMPLE)
			nr_frames += count_frames(reader, field.bytes);
	reader->tables.nr_invalid = nr_invalid;
	if (nr_frames <= MAX_NR_FRAMES)
		return 0;
	return diag__error(input->diag, -E2BIG,
			   "the stacks of '%s' have more than %lu frames together", input->name,
			   MAX_NR_FRAMES);
}

static int read_samples(struct pprof_reader *reader, struct cursor profile)
{
	const struct input *input = reader->sums->input;
	struct protobuf_field field;
	int err = check_frame_count(reader, profile);

	while (!err && protobuf__read_field(&profile, &field))
		if (field.number == PROFILE_SAMPLE)
			read_sample(reader, field.bytes);
	for (size_t i = 0; !err && i < reader->values.nr; i++) {
		if ((s64)reader->values.at[i] >= 0)
			continue;
		err = diag__error(input->diag, -ERANGE,
				  "'%s' has negative values, as a difference of two profiles does",
				  input->name);
		diag__hint(input->diag, "give both profiles to 'perfx diff'");
	}
	return err;
}

static u64 get_value(const struct pprof_reader *reader, size_t row, size_t column)
{
	return reader->values.at[row * reader->types.nr + column];
}

static bool counts_samples(const struct value_type *type)
{
	return !strcmp(type->unit, "count") &&
	       (!strcmp(type->type, "samples") || text__ends_with(type->type, "_samples") ||
		text__ends_with(type->type, "_sample"));
}

/* Whether @column gives the sample counts of the next column, and so is no event. */
static bool counts_next_column(const struct pprof_reader *reader, size_t column)
{
	return column + 1 < reader->types.nr && counts_samples(&reader->types.at[column]) &&
	       !counts_samples(&reader->types.at[column + 1]);
}

/* Returns 0 if @unit is no time. */
static u64 get_nanoseconds(const char *unit)
{
	int index;

	return text__to_choice("nanoseconds|microseconds|milliseconds|seconds", unit, &index) ?
		       (u64[]){ 1, NSEC_PER_USEC, NSEC_PER_MSEC, NSEC_PER_SEC }[index] :
		       0;
}

/* For a column that no other counts: returns the value of one sample, or 0 if that is unknown. */
static u64 get_sample_value(const struct pprof_reader *reader, size_t column)
{
	const struct value_type *type = &reader->types.at[column];

	if (counts_samples(type))
		return 1;
	/* A heap profile has a period too, but its values are estimates, not multiples of it. */
	if (!reader->period || strcmp(type->type, reader->period_type.type) ||
	    strcmp(type->unit, reader->period_type.unit))
		return 0;
	for (size_t row = 0; row < reader->origins.nr; row++)
		if (get_value(reader, row, column) % reader->period)
			return 0;
	return reader->period;
}

static struct evsel *add_event(struct pprof_reader *reader, size_t column, bool is_counted)
{
	const struct value_type *type = &reader->types.at[column];
	struct slice name = slice__of(type->type, strlen(type->type));
	struct arena *arena = &reader->sums->arena;
	bool is_time = get_nanoseconds(type->unit);
	struct evsel *evsel;

	if (is_counted)
		slice__consume_suffix(&name, "_event");
	evsel = sums_source__add_event(reader->sums,
				       slice__is_empty(name) ?
					       arena__printf(arena, "event_%zu", column) :
					       arena__strndup(arena, name.at, slice__size(name)),
				       is_time, reader->label_fields);
	if (!is_time && *type->unit && strcmp(type->unit, "count"))
		evsel->unit = type->unit;
	/* This lets diff compare the profile with a recording. */
	if (is_time && slice__equals(name, "cpu"))
		evsel->common_name = mem__strdup("cpu-clock");
	return evsel;
}

static void add_column(struct pprof_reader *reader, size_t column)
{
	bool is_counted = column && counts_next_column(reader, column - 1);
	u64 sample_value = is_counted ? 0 : get_sample_value(reader, column);
	u64 scale = get_nanoseconds(reader->types.at[column].unit) ?: 1;
	struct evsel *evsel = add_event(reader, column, is_counted);

	evsel->has_unknown_counts = !is_counted && !sample_value;
	for (size_t row = 0; row < reader->origins.nr; row++) {
		struct stack_sum sum = { reader->origins.at[row], evsel };
		u64 value = get_value(reader, row, column);

		if (is_counted)
			sum.nr_samples = get_value(reader, row, column - 1);
		else if (sample_value)
			sum.nr_samples = value / sample_value;
		/* sums_source__check_totals() reports an overflow. */
		if (ckd_mul(&sum.period, value, scale))
			sum.period = UINT64_MAX;
		if (sum.period || sum.nr_samples)
			vec__push(&reader->sums->sums, sum);
	}
}

/* A format that holds one event takes the first, so that is the one which pprof would show. */
static void add_columns(struct pprof_reader *reader)
{
	size_t preferred = reader->types.nr - 1;

	for (size_t column = 0; *reader->default_type && column < reader->types.nr; column++)
		if (!strcmp(reader->types.at[column].type, reader->default_type))
			preferred = column + counts_next_column(reader, column);
	if (reader->types.nr)
		add_column(reader, preferred);
	for (size_t column = 0; column < reader->types.nr; column++)
		if (column != preferred && !counts_next_column(reader, column))
			add_column(reader, column);
}

static int read_profile(struct pprof_reader *reader, struct cursor profile)
{
	const struct input *input = reader->sums->input;
	size_t valid_size = read_header(reader, profile);
	int err;

	if (reader->types.nr > INPUT_MAX_EVENTS)
		return diag__error(input->diag, -E2BIG, "more than %d events in '%s'",
				   INPUT_MAX_EVENTS, input->name);
	err = read_samples(reader, profile);
	if (err)
		return err;
	add_columns(reader);
	if (valid_size < profile.left)
		diag__corruption(input->diag,
				 "the profile '%s' is truncated or corrupt at offset %#zx",
				 input->name, valid_size);
	else if (reader->tables.nr_invalid)
		diag__corruption(input->diag,
				 "the profile '%s' has %" PRIu64 " invalid id%s or string index%s",
				 input->name, reader->tables.nr_invalid,
				 text__plural(reader->tables.nr_invalid),
				 reader->tables.nr_invalid > 1 ? "es" : "");
	return sums_source__check_totals(reader->sums);
}

int pprof_input__open(struct input *input)
{
	struct pprof_reader reader = { .period_type = { "", "" }, .default_type = "" };
	struct buf bytes __cleanup(buf__exit) = {};
	int err = sums_source__open(&reader.sums, input, &bytes);
	struct cursor profile = cursor__over(bytes.data, bytes.size, false);

	if (err)
		return err;
	pprof_tables__init(&reader.tables, profile, &reader.sums->arena);
	err = read_profile(&reader, profile);
	pprof_tables__exit(&reader.tables);
	vec__exit(&reader.types);
	vec__exit(&reader.origins);
	vec__exit(&reader.values);
	vec__exit(&reader.location_ids);
	vec__exit(&reader.stack);
	return err;
}
