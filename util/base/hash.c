// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_NR_SLOTS 16

static inline struct hash_slot *probe(const struct hash *hash, u32 code, const void *key,
				      size_t size)
{
	for (size_t at = code;; at++) {
		struct hash_slot *slot = &hash->slots[at & hash->mask];

		if (!slot->value)
			return slot;
		if (slot->code == code && slot->key_size == size &&
		    (!size || !memcmp(hash__key(hash, slot->value), key, size)))
			return slot;
	}
}

static void grow(struct hash *hash)
{
	size_t old_nr = hash->slots ? hash->mask + 1 : 0;
	size_t nr = old_nr ? 2 * old_nr : FIRST_NR_SLOTS;
	struct hash_slot *slots = mem__alloc_bulk(nr * sizeof(*slots));

	memset(slots, 0, nr * sizeof(*slots));
	for (size_t i = 0; i < old_nr; i++) {
		size_t at = hash->slots[i].code;

		if (!hash->slots[i].value)
			continue;
		while (slots[at & (nr - 1)].value)
			at++;
		slots[at & (nr - 1)] = hash->slots[i];
	}
	free(hash->slots);
	hash->slots = slots;
	hash->mask = nr - 1;
}

static void *add_entry(struct hash *hash, const void *key, size_t size)
{
	struct hash_header *header =
		arena__alloc(&hash->arena, sizeof(*header) + hash->value_size + size + 1);
	u8 *value = (u8 *)(header + 1);

	header->id = hash__nr(hash);
	header->key_size = size;
	memset(value, 0, hash->value_size);
	if (size)
		memcpy(value + hash->value_size, key, size);
	value[hash->value_size + size] = '\0';
	vec__push(&hash->values, value);
	return value;
}

u32 hash__code(const void *key, size_t size)
{
	return XXH3_64bits(key, size);
}

struct digest hash__digest(const void *data, size_t size)
{
	XXH128_hash_t digest = XXH3_128bits(data, size);

	return (struct digest){ digest.low64, digest.high64 };
}

void *hash__find(const struct hash *hash, const void *key, size_t size)
{
	return hash->slots ? probe(hash, hash__code(key, size), key, size)->value : NULL;
}
EXPORT_AS(perfx_hash__find, hash__find);

void *hash__intern_coded(struct hash *hash, u32 code, const void *key, size_t size, bool *is_new)
{
	struct hash_slot *slot;

	if (unlikely(4 * hash__nr(hash) >= 3 * hash->mask))
		grow(hash);
	slot = probe(hash, code, key, size);
	if (is_new)
		*is_new = !slot->value;
	if (unlikely(!slot->value))
		*slot = (struct hash_slot){ code, size, add_entry(hash, key, size) };
	return slot->value;
}

void *hash__intern(struct hash *hash, const void *key, size_t size, bool *is_new)
{
	return hash__intern_coded(hash, hash__code(key, size), key, size, is_new);
}
EXPORT_AS(perfx_hash__intern, hash__intern);

const char *hash__intern_text(struct hash *hash, const char *text, size_t length)
{
	return hash__key(hash, hash__intern(hash, text, length, NULL));
}

void hash__clear(struct hash *hash)
{
	free(hash->slots);
	hash->slots = NULL;
	hash->mask = 0;
	hash->values.nr = 0;
	arena__reset(&hash->arena);
}

void hash__exit(struct hash *hash)
{
	hash__clear(hash);
	vec__exit(&hash->values);
	arena__exit(&hash->arena);
}
