/* SPDX-License-Identifier: GPL-2.0-only */
/* Objects that are freed together. A zeroed arena is empty. One thread at a time may use it. */
#ifndef PERFX_BASE_ARENA_H
#define PERFX_BASE_ARENA_H

#include "util/base/types.h"

struct arena {
	u8 *next;
	size_t left;
	struct arena_block *blocks; /* the newest, and largest, first */
};

void arena__grow(struct arena *arena, size_t size);

/* Returns uninitialised memory, aligned to 8 bytes, that never moves. */
static inline void *arena__alloc(struct arena *arena, size_t size)
{
	size = round_up(size, 8);
	if (unlikely(arena->left <= size))
		arena__grow(arena, size);
	arena->left -= size;
	arena->next += size;
	return arena->next - size;
}

static inline void *arena__zalloc(struct arena *arena, size_t size)
{
	return memset(arena__alloc(arena, size), 0, size);
}

#define arena__new(arena, type) ((type *)arena__zalloc(arena, sizeof(type)))

void *arena__copy(struct arena *arena, const void *data, size_t size);
/* Copies @length bytes and adds a NUL. */
char *arena__strndup(struct arena *arena, const char *text, size_t length);
char *arena__strdup(struct arena *arena, const char *text);
char *arena__printf(struct arena *arena, const char *format, ...) __printf(2, 3);

/* Forgets every object, but keeps the newest block for reuse. */
void arena__reset(struct arena *arena);
void arena__exit(struct arena *arena);

#endif
