// SPDX-License-Identifier: GPL-2.0-only
#include "util/elf/spans.h"

#include "util/base/search.h"

static int compare_spans(const void *left, const void *right)
{
	const struct code_span *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->rank, b->rank);
}

static void add_edge(struct spans *spans, u64 start, void *owner)
{
	if (spans->nr && spans->at[spans->nr - 1].start == start)
		spans->nr--;
	spans->at[spans->nr++] = (struct span_edge){ start, owner };
}

/* Ends the open spans that do not reach past @limit, and returns how many stay open. */
static size_t close_spans(struct spans *spans, const struct code_span *open, size_t nr, u64 limit)
{
	while (nr && open[nr - 1].end <= limit) {
		u64 end = open[nr - 1].end;

		while (nr && open[nr - 1].end <= end)
			nr--;
		add_edge(spans, end, nr ? open[nr - 1].owner : NULL);
	}
	return nr;
}

static bool is_sorted(const struct span_list *list)
{
	for (size_t i = 1; i < list->nr; i++)
		if (compare_spans(&list->at[i - 1], &list->at[i]) > 0)
			return false;
	return true;
}

const struct spans *spans__flatten(struct span_list *list, struct arena *arena)
{
	struct spans *spans =
		arena__alloc(arena, sizeof(*spans) + 2 * list->nr * sizeof(spans->at[0]));
	size_t nr_open = 0; /* the front of the list serves as the stack of open spans */

	spans->nr = 0;
	if (!is_sorted(list))
		vec__sort(list, compare_spans);
	vec__for_each(span, list) {
		nr_open = close_spans(spans, list->at, nr_open, span->start);
		add_edge(spans, span->start, span->owner);
		list->at[nr_open++] = *span;
	}
	close_spans(spans, list->at, nr_open, UINT64_MAX);
	vec__exit(list);
	return spans;
}

void *spans__find(const struct spans *spans, u64 address)
{
	const struct span_edge *edge = search__floor(spans->at, spans->nr, start, address);

	return edge ? edge->owner : NULL;
}
