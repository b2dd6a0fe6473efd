/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields that records and features are made of, in the host's byte order. */
#ifndef PERFX_EVENT_EMIT_H
#define PERFX_EVENT_EMIT_H

#include "util/base/buf.h"
#include "util/event/abi.h"
#include "util/event/build-id.h"

#define EMIT_MAX_SIZE (UINT16_MAX & ~7U)

static inline void emit__u32(struct buf *out, u32 value)
{
	buf__add(out, &value, sizeof(value));
}

static inline void emit__u64(struct buf *out, u64 value)
{
	buf__add(out, &value, sizeof(value));
}

/* With its NUL, and padded to a multiple of 8 bytes. */
static inline void emit__text(struct buf *out, const char *text)
{
	buf__add_text(out, text);
	buf__repeat(out, 0, 8 - strlen(text) % 8);
}

/* Starts a record, and returns what emit__end() needs. */
static inline size_t emit__begin(struct buf *out, u32 type, u16 misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	buf__add(out, &header, sizeof(header));
	return out->size - sizeof(header);
}

/* Pads the record that began at @start, and fills in its size. */
static inline void emit__end(struct buf *out, size_t start)
{
	u16 size = round_up(out->size - start, 8);

	buf__repeat(out, 0, start + size - out->size);
	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

/* A HEADER_BUILD_ID record, which is also an entry of the BUILD_ID section. */
static inline void emit__build_id(struct buf *out, const char *path, u8 cpumode,
				  const struct build_id *id)
{
	size_t start = emit__begin(out, PERF_RECORD_HEADER_BUILD_ID,
				   cpumode | PERF_RECORD_MISC_BUILD_ID_SIZE);

	emit__u32(out, -1); /* the host */
	buf__add(out, id->bytes, BUILD_ID_MAX_SIZE);
	buf__add_char(out, id->size);
	buf__repeat(out, 0, 3);
	emit__text(out, path);
	emit__end(out, start);
}

#endif
