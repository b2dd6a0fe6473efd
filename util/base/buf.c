// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/buf.h"

#include <stdio.h>
#include <stdlib.h>

#include "util/base/mem.h"

#define TYPICAL_WIDTH 16

void buf__grow(struct buf *buf, size_t more)
{
	buf->cap = 2 * buf->size + more + 64;
	buf->data = mem__resize(buf->data, buf->cap, 1);
}

void buf__repeat(struct buf *buf, char c, long count)
{
	if (count <= 0)
		return;
	memset(buf__reserve(buf, count), c, count);
	buf->size += count;
}

void buf__align(struct buf *buf, size_t start, int width)
{
	size_t size = buf->size - start;
	long missing = labs(width) - (long)size;

	buf__repeat(buf, ' ', missing);
	if (missing > 0 && width > 0) {
		memmove(buf->data + start + missing, buf->data + start, size);
		memset(buf->data + start, ' ', missing);
	}
}

static inline void add_number(struct buf *buf, u64 value, unsigned int base, int width, char fill)
{
	size_t nr_digits = 1, size;
	char *start, *at;

	if (base == 16)
		nr_digits += (63 - __builtin_clzll(value | 1)) / 4;
	for (u64 bound = 10; base == 10 && nr_digits < 20 && value >= bound; bound *= 10)
		nr_digits++;
	size = max(nr_digits, (size_t)max(width, 0));
	start = buf__reserve(buf, size + TYPICAL_WIDTH);
	/* A fixed size is one store, where any other is a call. */
	if (likely(size <= TYPICAL_WIDTH))
		memset(start, fill, TYPICAL_WIDTH);
	else
		memset(start, fill, size);
	/* Each division waits for the one before, so decimals take two digits from one. */
	for (at = start + size; base == 10 && nr_digits > 2; nr_digits -= 2, value /= 100) {
		u32 pair = value % 100;

		*--at = (char)('0' + pair % 10);
		*--at = (char)('0' + pair / 10);
	}
	for (; nr_digits--; value /= base)
		*--at = "0123456789abcdef"[value % base];
	buf->size += size;
}

void buf__add_u64_padded(struct buf *buf, u64 value, int width, char fill)
{
	add_number(buf, value, 10, width, fill);
}

void buf__add_hex_padded(struct buf *buf, u64 value, int width, char fill)
{
	add_number(buf, value, 16, width, fill);
}

void buf__add_u64(struct buf *buf, u64 value)
{
	buf__add_u64_padded(buf, value, 0, ' ');
}
EXPORT_AS(perfx_buf__add_u64, buf__add_u64);

void buf__add_s64(struct buf *buf, s64 value)
{
	if (value < 0)
		buf__add_char(buf, '-');
	buf__add_u64(buf, value < 0 ? -(u64)value : (u64)value);
}

void buf__add_hex(struct buf *buf, u64 value)
{
	buf__add_hex_padded(buf, value, 0, ' ');
}

void buf__add_le(struct buf *buf, u64 value, size_t size)
{
	value = htole64(value);
	buf__add(buf, &value, size);
}

void buf__add_uleb(struct buf *buf, u64 value)
{
	char *at = buf__reserve(buf, 10);

	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	buf->size = at - buf->data;
}
EXPORT_AS(perfx_buf__add_varint, buf__add_uleb);

void buf__vprintf(struct buf *buf, const char *format, va_list args)
{
	char *destination = buf__reserve(buf, 64);
	va_list again;
	int length;

	va_copy(again, args);
	length = vsnprintf(destination, buf->cap - buf->size, format, args);
	if (length > 0 && (size_t)length >= buf->cap - buf->size)
		vsnprintf(buf__reserve(buf, length), length + 1UL, format, again);
	va_end(again);
	buf->size += max(length, 0);
}

void buf__printf(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf__vprintf(buf, format, args);
	va_end(args);
}
EXPORT_AS(perfx_buf__printf, buf__printf);

const char *buf__text(struct buf *buf)
{
	*buf__reserve(buf, 1) = '\0';
	return buf->data;
}
EXPORT_AS(perfx_buf__text, buf__text);

void buf__exit(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){};
}
