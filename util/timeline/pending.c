// SPDX-License-Identifier: GPL-2.0-only
#include "util/timeline/pending.h"

#define MIN_LISTS_TO_SWEEP 1024
#define MAX_SEARCHED	   64

struct pending_span {
	struct span span;
	struct pending_span *next;
};

struct pending_list {
	struct pending_span *first, *last;
};

/* The hash table cannot remove a key, so the lists in use move to a new one now and then. */
static void sweep(struct pending *pending)
{
	struct hash old = pending->lists;
	struct pending_list *list;

	pending->lists = HASH_OF(struct pending_list);
	hash__for_each(list, &old)
		if (list->first)
			*(struct pending_list *)hash__intern(&pending->lists, hash__key(&old, list),
							     sizeof(struct pending_key), NULL) =
				*list;
	hash__exit(&old);
}

void pending__add(struct pending *pending, struct pending_key key, const struct span *span)
{
	struct pending_span *node = pending->free_list;
	struct pending_list *list;

	pending->lists.value_size = sizeof(*list);
	if (hash__nr(&pending->lists) > 2 * pending->nr + MIN_LISTS_TO_SWEEP)
		sweep(pending);
	if (node)
		pending->free_list = node->next;
	else
		node = arena__alloc(&pending->arena, sizeof(*node));
	*node = (struct pending_span){ *span };
	list = hash__intern(&pending->lists, &key, sizeof(key), NULL);
	*(list->first ? &list->last->next : &list->first) = node;
	list->last = node;
	pending->nr++;
}

const struct span *pending__peek(const struct pending *pending, struct pending_key key)
{
	struct pending_list *list = hash__find(&pending->lists, &key, sizeof(key));

	return list && list->first ? &list->first->span : NULL;
}

const struct span *pending__pop_if(struct pending *pending, struct pending_key key,
				   bool (*matches)(const struct span *span, const void *context),
				   const void *context)
{
	struct pending_list *list = hash__find(&pending->lists, &key, sizeof(key));
	struct pending_span *before = NULL, *node = list ? list->first : NULL;

	for (int i = 1; node && matches && !matches(&node->span, context); i++) {
		before = node;
		node = i < MAX_SEARCHED ? node->next : NULL;
	}
	if (!node)
		return NULL;
	*(before ? &before->next : &list->first) = node->next;
	if (node == list->last)
		list->last = before;
	node->next = pending->free_list;
	pending->free_list = node;
	pending->nr--;
	return &node->span;
}

const struct span *pending__pop(struct pending *pending, struct pending_key key)
{
	return pending__pop_if(pending, key, NULL, NULL);
}

void pending__for_each(const struct pending *pending,
		       void (*visit)(void *context, const struct span *span), void *context)
{
	struct pending_list *list;

	hash__for_each(list, &pending->lists)
		for (struct pending_span *node = list->first; node; node = node->next)
			visit(context, &node->span);
}

void pending__exit(struct pending *pending)
{
	hash__exit(&pending->lists);
	arena__exit(&pending->arena);
}
