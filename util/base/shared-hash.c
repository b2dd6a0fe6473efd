// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/shared-hash.h"

void shared_hash__init(struct shared_hash *hash, size_t value_size)
{
	hash->value_size = round_up(value_size, 8);
	hash->shards = mem__zalloc_lines(NR_HASH_SHARDS * sizeof(*hash->shards));
	for (size_t i = 0; i < NR_HASH_SHARDS; i++) {
		pthread_mutex_init(&hash->shards[i].lock, NULL);
		hash->shards[i].table.value_size = hash->value_size;
	}
}

void shared_hash__exit(struct shared_hash *hash)
{
	for (size_t i = 0; hash->shards && i < NR_HASH_SHARDS; i++)
		hash__exit(&hash->shards[i].table);
	free(hash->shards);
	hash->shards = NULL;
}

/* The top bits of the code select the shard, since its table uses the bottom ones. */
void *shared_hash__lock(struct shared_hash *hash, const void *key, size_t size, bool *is_new)
{
	u32 code = hash__code(key, size), index = (u64)code * NR_HASH_SHARDS >> 32;
	struct hash_header *value;

	pthread_mutex_lock(&hash->shards[index].lock);
	value = hash__intern_coded(&hash->shards[index].table, code, key, size, is_new);
	if (*is_new)
		value[-1].id = value[-1].id * NR_HASH_SHARDS + index;
	return value;
}

void shared_hash__unlock(struct shared_hash *hash, const void *value)
{
	pthread_mutex_unlock(&hash->shards[hash__id(value) % NR_HASH_SHARDS].lock);
}

u32 shared_hash__get_id_limit(const struct shared_hash *hash)
{
	size_t nr = 0;

	for (size_t i = 0; i < NR_HASH_SHARDS; i++)
		nr = max(nr, hash__nr(&hash->shards[i].table));
	return nr * NR_HASH_SHARDS;
}
