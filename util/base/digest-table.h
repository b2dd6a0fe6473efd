/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hash table for the keys that every sample looks up. A key is a digest, and lies in its slot
 * with its value, so that a hit costs one cache line. Slots move when the table grows.
 *
 * A slot keeps 96 bits of a digest. Among a billion keys, two agree by chance once in 10^11 runs.
 */
#ifndef PERFX_BASE_DIGEST_TABLE_H
#define PERFX_BASE_DIGEST_TABLE_H

#include "util/base/hash.h"

struct digest_key {
	u64 code;
	u32 check;
};

struct digest_slot {
	u64 code;
	u32 check;
	u32 number; /* of the key, from 1 in the order of insertion; 0 in a free slot */
	union {	    /* the caller's; zero at first */
		u64 sums[2];
		void *pointer;
	};
};

/* Zeroed is empty. */
struct digest_table {
	struct digest_slot *slots;
	size_t nr_slots, nr_keys, max_keys;
};

void digest_table__grow(struct digest_table *table, size_t nr_new_keys);
void digest_table__exit(struct digest_table *table);

/* Call this before the functions below, which are then valid for @nr_new_keys keys. */
static inline void digest_table__reserve(struct digest_table *table, size_t nr_new_keys)
{
	if (unlikely(table->nr_keys + nr_new_keys >= table->max_keys))
		digest_table__grow(table, nr_new_keys);
}

/* Returns the key of @digest, which may be a sum, and starts to load its slot. */
static inline struct digest_key digest_table__prefetch(const struct digest_table *table,
						       struct digest digest)
{
	u64 high = hash__mix(0, digest.high);
	struct digest_key key = { hash__mix(high, digest.low), high >> 32 };

	__builtin_prefetch(&table->slots[key.code & (table->nr_slots - 1)]);
	return key;
}

/* Returns the slot of @key, or else the free one where it belongs. */
static inline struct digest_slot *digest_table__probe(const struct digest_table *table,
						      struct digest_key key)
{
	for (size_t index = key.code;; index++) {
		struct digest_slot *slot = &table->slots[index & (table->nr_slots - 1)];

		if (likely(slot->code == key.code && slot->check == key.check) || !slot->number)
			return slot;
	}
}

static inline struct digest_slot *digest_table__intern(struct digest_table *table,
						       struct digest_key key, bool *is_new)
{
	struct digest_slot *slot = digest_table__probe(table, key);

	*is_new = !slot->number;
	if (*is_new)
		*slot = (struct digest_slot){ key.code, key.check, ++table->nr_keys };
	return slot;
}

#endif
