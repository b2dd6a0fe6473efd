/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The hash table: any bytes as the key, a value of fixed size, and no removal.
 *
 * Each entry is one arena object (header, value, key), so a hit costs two cache lines and values
 * never move. Entries are numbered from 0 in the order of insertion, which makes the table an
 * interner too. Keys are compared as bytes: a struct used as one must have no padding.
 *
 * A zeroed table is empty and has values of size 0. Lookups may run in parallel with each other.
 */
#ifndef PERFX_BASE_HASH_H
#define PERFX_BASE_HASH_H

#include "util/base/arena.h"
#include "util/base/vec.h"

struct hash {
	struct hash_slot *slots;
	size_t mask; /* the number of slots, less 1 */
	size_t value_size;
	VEC(void *) values; /* by id */
	struct arena arena;
};

/* Open addressing with linear probing, at most three quarters full. */
struct hash_slot {
	u32 code;
	u32 key_size;
	void *value; /* NULL in a free slot */
};

/* What lies just before each value. */
struct hash_header {
	u32 id;
	u32 key_size;
};

#define HASH_OF(type) ((struct hash){ .value_size = round_up(sizeof(type), 8) })

/* Returns the value of @key, or NULL. */
void *hash__find(const struct hash *hash, const void *key, size_t size);
/* Returns the value of @key, zeroed if the key is new. @is_new may be NULL. */
void *hash__intern(struct hash *hash, const void *key, size_t size, bool *is_new);
/* Returns the table's own copy of @text, so that equal strings become equal pointers. */
const char *hash__intern_text(struct hash *hash, const char *text, size_t length);

/* For a direct-mapped cache of 2^@bits slots in front of a table: the slot of @key. */
static inline size_t hash__slot_of(u64 key, unsigned int bits)
{
	return key * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

/* Forgets every entry. */
void hash__clear(struct hash *hash);
void hash__exit(struct hash *hash);

/*
 * A lookup in a large table waits twice for memory. A caller with many keys at hand can overlap the
 * waits: it gets all their codes, takes each of these steps for all, and only then interns them.
 * It may have its own kind of code, if that is the only kind that the table sees.
 */
u32 hash__code(const void *key, size_t size);
void *hash__intern_coded(struct hash *hash, u32 code, const void *key, size_t size, bool *is_new);

/* A quick code for a key of a few words: start from 0, and mix in each. */
static inline u64 hash__mix(u64 code, u64 word)
{
	code = (code ^ word) * 0x9e3779b97f4a7c15ULL;
	return code ^ code >> 32;
}

/* hash__intern_coded(), inline if the key is there. Every key is @size bytes, in whole words. */
static inline void *hash__intern_words(struct hash *hash, u32 code, const void *key, size_t size)
{
	for (size_t at = code; hash->slots && hash->slots[at & hash->mask].value; at++) {
		const struct hash_slot *slot = &hash->slots[at & hash->mask];
		const unaligned_u64 *stored = (const void *)((u8 *)slot->value + hash->value_size);
		u64 difference = slot->code ^ code;

		if (difference)
			continue;
		for (size_t i = 0; i < size / sizeof(u64); i++)
			difference |= stored[i] ^ ((const unaligned_u64 *)key)[i];
		if (likely(!difference))
			return slot->value;
	}
	return hash__intern_coded(hash, code, key, size, NULL);
}

static inline void hash__prefetch_slot(const struct hash *hash, u32 code)
{
	if (hash->slots)
		__builtin_prefetch(&hash->slots[code & hash->mask]);
}

static inline void hash__prefetch_value(const struct hash *hash, u32 code)
{
	for (size_t at = code; hash->slots && hash->slots[at & hash->mask].value; at++) {
		const struct hash_slot *slot = &hash->slots[at & hash->mask];

		if (slot->code != code)
			continue;
		for (size_t offset = 0; offset < hash->value_size + slot->key_size + 63;
		     offset += 64)
			__builtin_prefetch((const u8 *)slot->value + offset);
		return;
	}
}

/* Stands for long data as a key. Among a billion, two agree by chance once in 10^20 runs. */
struct digest {
	u64 low, high;
};

struct digest hash__digest(const void *data, size_t size);

/* Digests are as good as random, so a sum of them stands for all its terms. */
static inline struct digest digest__add(struct digest a, struct digest b)
{
	return (struct digest){ a.low + b.low, a.high + b.high };
}

static inline size_t hash__nr(const struct hash *hash)
{
	return hash->values.nr;
}

static inline void *hash__at(const struct hash *hash, u32 id)
{
	return hash->values.at[id];
}

static inline u32 hash__id(const void *value)
{
	return ((const struct hash_header *)value)[-1].id;
}

/* The key is aligned to 8 bytes, and followed by a NUL. */
static inline const void *hash__key(const struct hash *hash, const void *value)
{
	return (const u8 *)value + hash->value_size;
}

static inline size_t hash__key_size(const void *value)
{
	return ((const struct hash_header *)value)[-1].key_size;
}

/* Points @value, which the caller declares, at each value in the order of insertion. */
#define hash__for_each(value, hash)                                                       \
	for (size_t value##_id = 0;                                                       \
	     value##_id < hash__nr(hash) && ((value) = hash__at(hash, value##_id), true); \
	     value##_id++)

#endif
