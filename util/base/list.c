// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/list.h"

void list__add(struct list *list, const char *item)
{
	vec__push(list, mem__strdup(item));
}

static size_t item_length(const char *items)
{
	size_t depth = 0, at;

	for (at = 0; items[at] && (depth || items[at] != ','); at++) {
		if (strchr("<(", items[at]))
			depth++;
		else if (depth && strchr(">)", items[at]))
			depth--;
	}
	/* An unmatched bracket, as in operator<, protects nothing. */
	return depth ? strcspn(items, ",") : at;
}

void list__add_split(struct list *list, const char *items)
{
	while (*(items += strspn(items, ", "))) {
		size_t length = item_length(items);
		size_t trimmed = length;

		while (items[trimmed - 1] == ' ')
			trimmed--;
		vec__push(list, mem__strndup(items, trimmed));
		items += length;
	}
}

void list__add_all(struct list *list, const struct list *items)
{
	vec__for_each(item, items)
		list__add(list, *item);
}

void list__exit(struct list *list)
{
	vec__for_each(item, list)
		free(*item);
	vec__exit(list);
}
