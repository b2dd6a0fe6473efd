/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hash table to which any thread may add. It is divided into shards that each have a lock. The
 * functions of hash.h that take only a value apply to its values too. Their ids have a few gaps,
 * and depend on timing.
 */
#ifndef PERFX_BASE_SHARED_HASH_H
#define PERFX_BASE_SHARED_HASH_H

#include <pthread.h>

#include "util/base/hash.h"

#define NR_HASH_SHARDS 32

struct shared_hash {
	struct hash_shard {
		pthread_mutex_t lock;
		struct hash table;
	} __unshared *shards;
	size_t value_size;
};

void shared_hash__init(struct shared_hash *hash, size_t value_size);
/* A zeroed table may be passed. */
void shared_hash__exit(struct shared_hash *hash);

/* As hash__intern(), and the value is then the caller's until it calls shared_hash__unlock(). */
void *shared_hash__lock(struct shared_hash *hash, const void *key, size_t size, bool *is_new);
void shared_hash__unlock(struct shared_hash *hash, const void *value);

static inline const void *shared_hash__get_key(const struct shared_hash *hash, const void *value)
{
	return (const u8 *)value + hash->value_size;
}

/* The rest are for when no thread is adding. Every id is below this one. */
u32 shared_hash__get_id_limit(const struct shared_hash *hash);

static inline void *shared_hash__at(const struct shared_hash *hash, u32 id)
{
	return hash__at(&hash->shards[id % NR_HASH_SHARDS].table, id / NR_HASH_SHARDS);
}

#define shared_hash__for_each(value, hash)                         \
	for (size_t shard_ = 0; shard_ < NR_HASH_SHARDS; shard_++) \
		hash__for_each(value, &(hash)->shards[shard_].table)

#endif
