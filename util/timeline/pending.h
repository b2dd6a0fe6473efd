/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Spans that wait for their second event, first in and first out under each key. Memory follows
 * the number that are waiting, not the number that ever did. Zeroed is empty.
 */
#ifndef PERFX_TIMELINE_PENDING_H
#define PERFX_TIMELINE_PENDING_H

#include "util/timeline/span.h"

struct pending_key {
	u64 words[2];
};

struct pending {
	struct hash lists;
	size_t nr;
	struct pending_span *free_list;
	struct arena arena;
};

void pending__add(struct pending *pending, struct pending_key key, const struct span *span);
/* The oldest under @key, or NULL. */
const struct span *pending__peek(const struct pending *pending, struct pending_key key);
/* Likewise, and removes it. The result is valid until the next pending__add(). */
const struct span *pending__pop(struct pending *pending, struct pending_key key);
/* Likewise, for the oldest of the first few that @matches. */
const struct span *pending__pop_if(struct pending *pending, struct pending_key key,
				   bool (*matches)(const struct span *span, const void *context),
				   const void *context);
void pending__for_each(const struct pending *pending,
		       void (*visit)(void *context, const struct span *span), void *context);
void pending__exit(struct pending *pending);

#endif
