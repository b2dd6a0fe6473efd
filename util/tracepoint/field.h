/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One view of a tracepoint's fields, whether a sample holds the kernel's binary record, in either
 * byte order, or the text that perf script made of it. Fields go by the names in the kernel's
 * format file, and have the same value in both forms. Any thread may read them.
 */
#ifndef PERFX_TRACEPOINT_FIELD_H
#define PERFX_TRACEPOINT_FIELD_H

#include "util/base/buf.h"
#include "util/base/cursor.h"
#include "util/event/sample.h"

#define FIELD_SET_SIZE 8
#define STATE_BITS     16

enum field_type {
	FIELD_ABSENT,
	FIELD_SIGNED,
	FIELD_UNSIGNED,
	FIELD_ADDRESS,
	FIELD_DEVICE, /* the kernel's own dev_t */
	FIELD_TEXT,   /* also prev_state, whose bits differ between kernels: "S", "D", "R+" */
	FIELD_BYTES,  /* any other array */
};

/* Zeroed, it is absent. */
struct field_value {
	enum field_type type;
	u32 size;	  /* of @text */
	const char *text; /* not NUL-terminated; valid as long as the sample is */
	u64 number;	  /* sign-extended; 0 for text and bytes */
};

#define DEVICE_MINOR_BITS 20

static inline bool field_value__is_number(const struct field_value *value)
{
	return value->type != FIELD_ABSENT && value->type < FIELD_TEXT;
}

/* Appends the value in human-readable form: a device as "8,16", bytes in hex. */
void field_value__format(const struct field_value *value, struct buf *out);

/* Whether @evsel is the tracepoint @name, which is given without its "system:". */
bool evsel__is_tracepoint(const struct evsel *evsel, const char *name);
/* Whether samples can have the field. Text may have any. */
bool evsel__may_have_field(const struct evsel *evsel, const char *name);

struct field_value sample__field(const struct sample *sample, const char *name);

/* Where a binary record has a field. */
struct field_location {
	enum field_type type;
	u32 offset, size;
	bool is_dynamic, is_relative;
};

struct tep_format_field;

struct field_location field_location__from_format(const struct tep_format_field *format);
/* Its type is FIELD_ABSENT if @evsel has no binary field @name. */
struct field_location evsel__locate_field(const struct evsel *evsel, const char *name);
struct field_value field_location__read(const struct field_location *location,
					const struct sample *sample);

/* For a field that is a number. Returns 0 for any other, and if it lies outside the record. */
static inline u64 field_location__read_number(const struct field_location *location,
					      const struct sample *sample)
{
	unsigned int spare_bits = 64 - 8 * location->size;
	bool swap = sample->evsel->swap;
	const u8 *at;
	u64 number;

	if (!location->type || location->type >= FIELD_TEXT ||
	    (u64)location->offset + location->size > sample->raw_size)
		return 0;
	at = sample->raw + location->offset;
	number = location->size == 4 ? load_u32(at, swap) :
		 location->size == 8 ? load_u64(at, swap) :
		 location->size == 2 ? load_u16(at, swap) :
				       *at;
	return location->type == FIELD_SIGNED ? (u64)((s64)(number << spare_bits) >> spare_bits) :
						number;
}

/* Some fields of one event, looked up once, for reading them from many samples. */
struct field_set {
	const char *const *names;
	u32 nr;
	struct field_location locations[FIELD_SET_SIZE];
	u32 states;			     /* a bit for each field that is a thread's state */
	const char *state_names[STATE_BITS]; /* NULL for a bit with none */
	const struct payload_layout *layout;
};

/* @names ends at a NULL or after FIELD_SET_SIZE, and must outlive @set. */
void field_set__init(struct field_set *set, const struct evsel *evsel, const char *const *names);
/* Fills in one of @values for each name. */
void field_set__read(const struct field_set *set, const struct sample *sample,
		     struct field_value *values);

#endif
