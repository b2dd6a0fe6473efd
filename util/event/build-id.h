/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_EVENT_BUILD_ID_H
#define PERFX_EVENT_BUILD_ID_H

#include "util/base/buf.h"

/* Recordings hold at most this much of an id, though a linker can write more. */
#define BUILD_ID_MAX_SIZE 20

struct build_id {
	u8 size;		     /* 0 if there is none */
	u8 bytes[BUILD_ID_MAX_SIZE]; /* zero past @size */
};

static inline struct build_id build_id__of(const void *bytes, size_t size)
{
	struct build_id id = { .size = min(size, BUILD_ID_MAX_SIZE) };

	if (size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

/* Sizes are not compared, because old recordings pad a short id with zeros. */
static inline bool build_id__equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX_SIZE);
}

struct build_id_text {
	char hex[2 * BUILD_ID_MAX_SIZE + 1]; /* empty if there is no id */
};

static inline struct build_id_text build_id__text(const struct build_id *id)
{
	struct build_id_text text = {};

	for (size_t i = 0; i < 2UL * id->size; i++)
		text.hex[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
	return text;
}

static inline void build_id__format(const struct build_id *id, struct buf *out)
{
	buf__add_text(out, build_id__text(id).hex);
}

#endif
