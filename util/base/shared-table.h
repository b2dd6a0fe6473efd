/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A table from digests to immutable values, which any number of threads search and extend without
 * a lock. It is a hash trie: the low half of a digest picks a root, and each bit of the high half
 * picks a child, until a node has the digest or a link is empty. So it never needs to be resized.
 *
 * A thread completes a value before it adds it. If two add the same digest, both get the first.
 */
#ifndef PERFX_BASE_SHARED_TABLE_H
#define PERFX_BASE_SHARED_TABLE_H

#include <stdatomic.h>

#include "util/base/hash.h"

#define SHARED_TABLE_NR_ROOTS (128 * KiB)

/* Its value follows it. */
struct shared_node {
	_Atomic(struct shared_node *) children[2];
	struct digest digest;
};

/* Zeroed is empty. The nodes belong to the callers' arenas. */
struct shared_table {
	_Atomic(struct shared_node *) roots[SHARED_TABLE_NR_ROOTS];
};

/* Returns the value of @digest. If it has none, adds @new_value and returns that, even NULL. */
static inline void *shared_table__intern(struct shared_table *table, struct digest digest,
					 void *new_value)
{
	auto link = &table->roots[digest.low % SHARED_TABLE_NR_ROOTS];

	for (u64 bits = digest.high;; bits >>= 1) {
		struct shared_node *node = atomic_load_explicit(link, memory_order_acquire);

		if (!node &&
		    (!new_value || atomic_compare_exchange_strong(
					   link, &node, (struct shared_node *)new_value - 1)))
			return new_value;
		if (node->digest.low == digest.low && node->digest.high == digest.high)
			return node + 1;
		link = &node->children[bits & 1];
	}
}

static inline void *shared_table__find(struct shared_table *table, struct digest digest)
{
	return shared_table__intern(table, digest, NULL);
}

/* Returns @size zeroed bytes, which can be added as the value of @digest. */
static inline void *shared_table__new_value(struct arena *arena, struct digest digest, size_t size)
{
	struct shared_node *node = arena__zalloc(arena, sizeof(*node) + size);

	node->digest = digest;
	return node + 1;
}

#endif
