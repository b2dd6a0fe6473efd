// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/stack-usage.h"

void stack_usage__init(struct stack_usage *usage)
{
	usage->bitmaps = HASH_OF(u8 *);
	pthread_mutex_init(&usage->lock, NULL);
}

void stack_usage__exit(struct stack_usage *usage)
{
	hash__exit(&usage->bitmaps);
	pthread_mutex_destroy(&usage->lock);
}

void stack_usage__add(struct stack_usage *usage, const struct sample_extras *extras,
		      const u8 *bitmap)
{
	struct digest digest = hash__digest(extras->user_stack, extras->user_stack_size);
	size_t size = stack_usage__get_bitmap_size(extras->user_stack_size);
	u8 **known;

	pthread_mutex_lock(&usage->lock);
	known = hash__intern(&usage->bitmaps, &digest, sizeof(digest), NULL);
	if (!*known)
		*known = arena__copy(&usage->bitmaps.arena, bitmap, size);
	for (size_t i = 0; i < size; i++)
		(*known)[i] |= bitmap[i];
	pthread_mutex_unlock(&usage->lock);
}

void stack_usage__copy_used(const struct stack_usage *usage, const struct sample_extras *extras,
			    u8 *out)
{
	u64 size = extras->user_stack_size;
	struct digest digest = hash__digest(extras->user_stack, size);
	u8 *const *bitmap = hash__find(&usage->bitmaps, &digest, sizeof(digest));

	for (u64 word = 0, offset = 0; bitmap && offset < size; word++, offset += sizeof(u64))
		if ((*bitmap)[word / 8] & BIT(word % 8))
			memcpy(out + offset, extras->user_stack + offset,
			       min(sizeof(u64), size - offset));
}
