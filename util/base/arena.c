// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/base/mem.h"

#define FIRST_BLOCK_SIZE (2 * KiB)
#define FULL_BLOCK_SIZE	 (2 * MiB)

struct arena_block {
	struct arena_block *older;
	size_t size; /* with this header */
	u8 data[];
};

static void start_block(struct arena *arena, struct arena_block *block)
{
	arena->blocks = block;
	arena->next = block->data;
	arena->left = block->size - sizeof(*block);
}

void arena__grow(struct arena *arena, size_t size)
{
	size_t typical_size =
		arena->blocks ? min(2 * arena->blocks->size, FULL_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
	size_t block_size = max(typical_size, size + sizeof(struct arena_block));
	struct arena_block *block = mem__alloc_bulk(block_size);

	block->older = arena->blocks;
	block->size = block_size;
	start_block(arena, block);
}

void *arena__copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena__alloc(arena, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena__strndup(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena__alloc(arena, length + 1);

	copy[length] = '\0';
	return length ? memcpy(copy, text, length) : copy;
}

char *arena__strdup(struct arena *arena, const char *text)
{
	return arena__strndup(arena, text, strlen(text));
}

char *arena__printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	size_t size;
	char *text;

	va_start(args, format);
	size = vsnprintf(NULL, 0, format, args) + 1;
	va_end(args);
	text = arena__alloc(arena, size);
	va_start(args, format);
	vsnprintf(text, size, format, args);
	va_end(args);
	return text;
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *older = block->older;

		free(block);
		block = older;
	}
}

void arena__reset(struct arena *arena)
{
	if (!arena->blocks)
		return;
	free_blocks(arena->blocks->older);
	arena->blocks->older = NULL;
	start_block(arena, arena->blocks);
}

void arena__exit(struct arena *arena)
{
	free_blocks(arena->blocks);
	*arena = (struct arena){};
}
