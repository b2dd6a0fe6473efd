/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads protobuf's wire format. A message is a run of fields in any order, each with a number and
 * either an integer or some bytes. A repeated integer is one field for each value, or else one
 * field whose bytes are the packed values.
 */
#ifndef PERFX_INPUT_PPROF_PROTOBUF_H
#define PERFX_INPUT_PPROF_PROTOBUF_H

#include "util/base/cursor.h"
#include "util/base/vec.h"

enum wire_type : u8 {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5,
};

struct protobuf_field {
	u64 number;
	enum wire_type type;
	u64 value;	     /* of WIRE_VARINT; else 0 */
	struct cursor bytes; /* of the other types; else empty */
};

DEFINE_VEC(protobuf_integers, u64);

/* Nearly all tags, sizes and ids have one or two bytes. */
static inline u64 protobuf__read_varint(struct cursor *cursor)
{
	const u8 *at = cursor->at;
	size_t is_long;

	if (unlikely(cursor->left < 2 || at[0] & at[1] & 0x80))
		return cursor__uleb(cursor);
	is_long = at[0] >> 7;
	cursor->at += 1 + is_long;
	cursor->left -= 1 + is_long;
	return (at[0] & 0x7f) | (at[1] * is_long) << 7;
}

/* Returns false at the end of @message, or sets its @overrun if the next field is invalid. */
static inline bool protobuf__read_field(struct cursor *message, struct protobuf_field *field)
{
	u64 tag;

	if (!message->left)
		return false;
	tag = protobuf__read_varint(message);
	*field = (struct protobuf_field){ tag >> 3, tag & 7 };
	if (field->type == WIRE_VARINT)
		field->value = protobuf__read_varint(message);
	else if (field->type == WIRE_BYTES)
		field->bytes = cursor__slice(message, protobuf__read_varint(message));
	else if (field->type == WIRE_FIXED64 || field->type == WIRE_FIXED32)
		field->bytes = cursor__slice(message, field->type == WIRE_FIXED64 ? 8 : 4);
	else
		message->overrun = true;
	message->overrun |= !field->number;
	return !message->overrun;
}

/* Sets @values[N] to the integer of field N, or 0, for each N below @nr_values. */
static inline bool protobuf__read_integers(struct cursor message, u64 *values, size_t nr_values)
{
	struct protobuf_field field;

	memset(values, 0, nr_values * sizeof(*values));
	while (protobuf__read_field(&message, &field))
		if (field.number < nr_values)
			values[field.number] = field.value;
	return !message.overrun;
}

/* Appends the values of one occurrence of a repeated field. Returns false if they are invalid. */
static inline bool protobuf_field__unpack(struct protobuf_field *field,
					  struct protobuf_integers *values)
{
	if (field->type == WIRE_VARINT)
		vec__push(values, field->value);
	while (field->bytes.left)
		vec__push(values, protobuf__read_varint(&field->bytes));
	return !field->bytes.overrun;
}

#endif
