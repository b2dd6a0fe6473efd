// SPDX-License-Identifier: GPL-2.0-only
/*
 * A binary tracepoint record is a C struct, which the recording's tracing data describes. A
 * field of varying length is a 32-bit word in it: the length in the high half, and in the low
 * half an offset from the record's start (__data_loc) or from the word's end (__rel_loc).
 */
#include "util/tracepoint/field.h"

#include <event-parse.h>

#include "util/tracepoint/payload.h"
#include "util/tracepoint/print-arg.h"
#include "util/tracepoint/print.h"

void field_value__format(const struct field_value *value, struct buf *out)
{
	switch (value->type) {
	case FIELD_ABSENT:
		break;
	case FIELD_SIGNED:
		buf__add_s64(out, (s64)value->number);
		break;
	case FIELD_UNSIGNED:
		buf__add_u64(out, value->number);
		break;
	case FIELD_ADDRESS:
		buf__add_address(out, value->number);
		break;
	case FIELD_DEVICE:
		buf__add_u64(out, value->number >> DEVICE_MINOR_BITS);
		buf__add_char(out, ',');
		buf__add_u64(out, value->number & (BIT(DEVICE_MINOR_BITS) - 1));
		break;
	case FIELD_TEXT:
		buf__add(out, value->text, value->size);
		break;
	case FIELD_BYTES:
		print_hex_bytes(*value, value->size, "", out);
		break;
	}
}

static bool starts_with_name(const char *text, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(text, name, length) && strchr(":/", text[length]);
}

bool evsel__is_tracepoint(const struct evsel *evsel, const char *name)
{
	const char *colon;

	if (evsel->format)
		return !strcmp(evsel->format->name, name);
	colon = strchr(evsel->name, ':');
	return starts_with_name(evsel->name, name) || (colon && starts_with_name(colon + 1, name));
}

static const struct tep_format_field *find_format(const struct evsel *evsel, const char *name)
{
	return evsel->format ? tep_find_any_field(evsel->format, name) : NULL;
}

bool evsel__may_have_field(const struct evsel *evsel, const char *name)
{
	return evsel->raw_is_text || find_format(evsel, name);
}

static void read_state_names(struct field_set *set, const struct evsel *evsel)
{
	for (auto name = evsel__find_flag_names(evsel); name && name->name; name++) {
		u64 bits = name->value == UNKNOWN_VALUE ? 0 : name->value % BIT(STATE_BITS);

		if (bits) {
			set->state_names[__builtin_ctzll(bits)] = name->name;
			set->states |= BIT(set->nr);
		}
	}
}

/* A state with none of the named bits is running; the one bit left says "preempted". */
static void name_state(const struct field_set *set, struct field_value *value)
{
	const char *name = NULL;

	for (u64 bits = value->number % BIT(STATE_BITS); bits && !name; bits &= bits - 1)
		name = set->state_names[__builtin_ctzll(bits)];
	value->text = name ?: value->number ? "R+" : "R";
	value->size = *value->text ? 1 + !!value->text[1] : 0;
	value->type = FIELD_TEXT;
	value->number = 0;
}

/* The library calls any array of bytes a string, but those of u8 hold addresses and ids. */
static bool is_text(const struct tep_format_field *format)
{
	return (format->flags & TEP_FIELD_IS_STRING) && strstr(format->type, "char") &&
	       !strstr(format->type, "unsigned");
}

struct field_location field_location__from_format(const struct tep_format_field *format)
{
	struct field_location location = {
		.type = is_text(format) ? FIELD_TEXT : FIELD_BYTES,
		.offset = format->offset,
		.size = format->size,
		.is_dynamic = (format->flags & TEP_FIELD_IS_DYNAMIC) && format->size == 4,
		.is_relative = format->flags & TEP_FIELD_IS_RELATIVE,
	};

	if (location.is_dynamic || (format->flags & TEP_FIELD_IS_ARRAY) || location.size > 8 ||
	    __builtin_popcount(location.size) != 1)
		return location;
	if (format->flags & TEP_FIELD_IS_POINTER)
		location.type = FIELD_ADDRESS;
	else if (format->flags & TEP_FIELD_IS_SIGNED)
		location.type = FIELD_SIGNED;
	else
		location.type = strcmp(format->type, "dev_t") ? FIELD_UNSIGNED : FIELD_DEVICE;
	return location;
}

struct field_location evsel__locate_field(const struct evsel *evsel, const char *name)
{
	const struct tep_format_field *format = find_format(evsel, name);

	return format ? field_location__from_format(format) : (struct field_location){};
}

void field_set__init(struct field_set *set, const struct evsel *evsel, const char *const *names)
{
	*set = (struct field_set){ .names = names };
	if (evsel->raw_is_text)
		set->layout = payload_layout__find(evsel);
	for (; set->nr < FIELD_SET_SIZE && names[set->nr]; set->nr++) {
		set->locations[set->nr] = evsel__locate_field(evsel, names[set->nr]);
		if (!strcmp(names[set->nr], "prev_state"))
			read_state_names(set, evsel);
	}
}

/* Leaves @value absent if the field does not lie within the record. */
static inline void read_binary(const struct field_location *location, const struct sample *sample,
			       struct field_value *value)
{
	u64 offset = location->offset, size = location->size;
	bool swap = sample->evsel->swap;

	*value = (struct field_value){};
	if (!location->type || !sample->raw || offset + size > sample->raw_size)
		return;
	if (location->type < FIELD_TEXT) {
		value->type = location->type;
		value->number = field_location__read_number(location, sample);
		return;
	}
	if (location->is_dynamic) {
		u32 word = load_u32(sample->raw + offset, swap);

		offset = (word & 0xffff) + (location->is_relative ? offset + 4 : 0);
		size = word >> 16;
		if (offset + size > sample->raw_size)
			return;
	} else if (!size) {
		size = sample->raw_size - offset; /* a flexible array */
	}
	value->type = location->type;
	value->text = (const char *)sample->raw + offset;
	value->size = location->type == FIELD_TEXT ? strnlen(value->text, size) : size;
}

struct field_value field_location__read(const struct field_location *location,
					const struct sample *sample)
{
	struct field_value value;

	read_binary(location, sample, &value);
	return value;
}

static void read_text(const struct field_set *set, const struct sample *sample,
		      struct field_value *values)
{
	struct payload payload;

	payload__parse(&payload, set->layout, (const char *)sample->raw, sample->raw_size);
	for (u32 i = 0; i < set->nr; i++)
		values[i] = payload__field(&payload, set->names[i]);
}

void field_set__read(const struct field_set *set, const struct sample *sample,
		     struct field_value *values)
{
	if (sample->evsel->raw_is_text) {
		read_text(set, sample, values);
		return;
	}
	for (u32 i = 0; i < set->nr; i++) {
		read_binary(&set->locations[i], sample, &values[i]);
		if ((set->states & BIT(i)) && field_value__is_number(&values[i]))
			name_state(set, &values[i]);
	}
}

struct field_value sample__field(const struct sample *sample, const char *name)
{
	const char *names[] = { name, NULL };
	struct field_value value = {};
	struct field_set set;

	field_set__init(&set, sample->evsel, names);
	field_set__read(&set, sample, &value);
	return value;
}
