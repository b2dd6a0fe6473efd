// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/cursor.h"

static u64 read_leb(struct cursor *cursor, bool is_signed)
{
	u64 value = 0, shift = 0;
	u8 byte;

	do {
		byte = cursor__u8(cursor);
		if (shift < 64)
			value |= (u64)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	if (is_signed && shift < 64 && (byte & 0x40))
		value |= ~0ULL << shift;
	return value;
}

u64 cursor__uleb(struct cursor *cursor)
{
	return read_leb(cursor, false);
}

s64 cursor__sleb(struct cursor *cursor)
{
	return (s64)read_leb(cursor, true);
}

const char *cursor__text(struct cursor *cursor)
{
	size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;

	return cursor__bytes(cursor, length + 1) ?: "";
}
