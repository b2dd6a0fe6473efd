/* SPDX-License-Identifier: GPL-2.0-only */
/* A growable run of bytes, with formatting that is much cheaper than printf. Zeroed is empty. */
#ifndef PERFX_BASE_BUF_H
#define PERFX_BASE_BUF_H

#include <stdarg.h>

#include "util/base/types.h"

struct buf {
	char *data; /* not NUL-terminated: see buf__text() */
	size_t size;
	size_t cap;
};

void buf__grow(struct buf *buf, size_t more);

/* Reserves space for @more bytes past the end. The caller adds what it used to the size. */
static inline char *buf__reserve(struct buf *buf, size_t more)
{
	if (unlikely(buf->cap - buf->size <= more))
		buf__grow(buf, more);
	return buf->data + buf->size;
}

static inline void buf__add(struct buf *buf, const void *data, size_t size)
{
	if (size)
		memcpy(buf__reserve(buf, size), data, size);
	buf->size += size;
}

static inline void buf__add_text(struct buf *buf, const char *text)
{
	buf__add(buf, text, strlen(text));
}

static inline void buf__add_char(struct buf *buf, char c)
{
	*buf__reserve(buf, 1) = c;
	buf->size++;
}

/* Adds nothing if @count is negative. */
void buf__repeat(struct buf *buf, char c, long count);

/* Pads what was added since @start with spaces, as "%*s" does: a negative @width aligns left. */
void buf__align(struct buf *buf, size_t start, int width);

/* Numbers, right-aligned with @fill to at least @width bytes. Hex has no 0x. */
void buf__add_u64_padded(struct buf *buf, u64 value, int width, char fill);
void buf__add_hex_padded(struct buf *buf, u64 value, int width, char fill);
void buf__add_u64(struct buf *buf, u64 value);
void buf__add_s64(struct buf *buf, s64 value);
void buf__add_hex(struct buf *buf, u64 value);

/* Hex with its 0x. */
static inline void buf__add_address(struct buf *buf, u64 value)
{
	buf__add_text(buf, "0x");
	buf__add_hex(buf, value);
}

/* The low @size bytes of @value, the least significant first. */
void buf__add_le(struct buf *buf, u64 value, size_t size);
/* ULEB128, which is also protobuf's varint. */
void buf__add_uleb(struct buf *buf, u64 value);

void buf__printf(struct buf *buf, const char *format, ...) __printf(2, 3);
void buf__vprintf(struct buf *buf, const char *format, va_list args) __printf(2, 0);

/* Returns the content as a string, valid until the next change. */
const char *buf__text(struct buf *buf);
void buf__exit(struct buf *buf);

#endif
