/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of protobuf's wire format as a writer of profiles needs. */
#ifndef PERFX_PLUGINS_FORMAT_PPROF_PROTOBUF_H
#define PERFX_PLUGINS_FORMAT_PPROF_PROTOBUF_H

#include <perfx/plugin.h>

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

/* A zero is left out: it is what readers assume. */
static inline void protobuf__add_number(struct perfx_buf *out, unsigned int field, uint64_t value)
{
	if (!value)
		return;
	perfx_buf__add_varint(out, field << 3 | WIRE_VARINT);
	perfx_buf__add_varint(out, value);
}

/* Starts a string, a message or packed numbers. The caller adds the @size bytes. */
static inline void protobuf__start_bytes(struct perfx_buf *out, unsigned int field, size_t size)
{
	perfx_buf__add_varint(out, field << 3 | WIRE_BYTES);
	perfx_buf__add_varint(out, size);
}

/* Adds the content of @bytes as one field, and empties it. */
static inline void protobuf__move_bytes(struct perfx_buf *out, unsigned int field,
					struct perfx_buf *bytes)
{
	protobuf__start_bytes(out, field, bytes->size);
	perfx_buf__add(out, bytes->data, bytes->size);
	bytes->size = 0;
}

#endif
