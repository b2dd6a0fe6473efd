/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads untrusted bytes of either byte order and any alignment. A read past the end yields zero
 * and sets @overrun, which stays set: a parser reads all its fields, then checks once.
 */
#ifndef PERFX_BASE_CURSOR_H
#define PERFX_BASE_CURSOR_H

#include "util/base/types.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct cursor {
	const u8 *at;
	size_t left;
	bool swap; /* the bytes are not in the host's order */
	bool overrun;
};

static inline u16 load_u16(const void *at, bool swap)
{
	u16 value;

	memcpy(&value, at, sizeof(value));
	return unlikely(swap) ? __builtin_bswap16(value) : value;
}

static inline u32 load_u32(const void *at, bool swap)
{
	u32 value;

	memcpy(&value, at, sizeof(value));
	return unlikely(swap) ? __builtin_bswap32(value) : value;
}

static inline u64 load_u64(const void *at, bool swap)
{
	u64 value;

	memcpy(&value, at, sizeof(value));
	return unlikely(swap) ? __builtin_bswap64(value) : value;
}

static inline struct cursor cursor__over(const void *data, size_t size, bool swap)
{
	return (struct cursor){ .at = data, .left = size, .swap = swap };
}

/* Steps over @size bytes and returns them, or NULL. */
static inline const void *cursor__bytes(struct cursor *cursor, u64 size)
{
	const u8 *bytes = cursor->at;

	if (unlikely(size > cursor->left)) {
		cursor->overrun = true;
		cursor->left = 0;
		return NULL;
	}
	if (size)
		cursor->at += size;
	cursor->left -= size;
	return bytes;
}

/* Likewise for @nr elements, whatever @nr an input claims. */
static inline const void *cursor__array(struct cursor *cursor, u64 nr, size_t element_size)
{
	u64 size;

	return cursor__bytes(cursor, ckd_mul(&size, nr, element_size) ? ~0UL : size);
}

/* Steps over @size bytes and returns a cursor for them alone. */
static inline struct cursor cursor__slice(struct cursor *cursor, u64 size)
{
	const u8 *bytes = cursor__bytes(cursor, size);

	return (struct cursor){ bytes, bytes ? size : 0, cursor->swap, cursor->overrun };
}

static inline u8 cursor__u8(struct cursor *cursor)
{
	const u8 *at = cursor__bytes(cursor, 1);

	return at ? *at : 0;
}

static inline u16 cursor__u16(struct cursor *cursor)
{
	const void *at = cursor__bytes(cursor, 2);

	return at ? load_u16(at, cursor->swap) : 0;
}

static inline u32 cursor__u32(struct cursor *cursor)
{
	const void *at = cursor__bytes(cursor, 4);

	return at ? load_u32(at, cursor->swap) : 0;
}

static inline u64 cursor__u64(struct cursor *cursor)
{
	const void *at = cursor__bytes(cursor, 8);

	return at ? load_u64(at, cursor->swap) : 0;
}

/* An address or an offset, whose @size is 8 or else 4. */
static inline u64 cursor__word(struct cursor *cursor, size_t size)
{
	return size == 8 ? cursor__u64(cursor) : cursor__u32(cursor);
}

u64 cursor__uleb(struct cursor *cursor);
s64 cursor__sleb(struct cursor *cursor);
/* Steps over a NUL-terminated string and returns it, or "". */
const char *cursor__text(struct cursor *cursor);

#endif
