// SPDX-License-Identifier: GPL-2.0-only
#include "util/branch/trace-table.h"

#define GROWTH_FACTOR 4
#define MIN_BULK_SIZE (2 * MiB)

static_assert(sizeof(struct trace_entry) == CACHE_LINE_SIZE);

void trace_table__grow(struct trace_table *table, size_t nr_more)
{
	struct trace_table grown = { .nr_slots = GROWTH_FACTOR * (table->nr + nr_more) };
	size_t size = grown.nr_slots * sizeof(*grown.slots);

	grown.slots = size < MIN_BULK_SIZE ? mem__zalloc_lines(size) :
					     memset(mem__alloc_bulk(size), 0, size);
	trace_table__for_each(entry, table)
		*trace_table__add(&grown, entry->trace, entry->sums) = *entry;
	free(table->slots);
	*table = grown;
}

/* Of the entries with one home slot, the most frequent one moves there. */
struct trace_entry *trace_table__probe(struct trace_table *table, struct trace_entry *home,
				       u64 from, u64 to, u64 end)
{
	struct trace_entry *slot = home, found;

	while (slot->sums.times &&
	       (slot->trace.from != from || slot->trace.to != to || slot->trace.end != end))
		if (++slot == table->slots + table->nr_slots)
			slot = table->slots;
	if (!slot->sums.times) {
		table->nr++;
		slot->trace = (struct trace){ from, to, end };
	}
	if (slot->sums.times / 2 <= home->sums.times)
		return slot;
	found = *slot;
	*slot = *home;
	*home = found;
	return home;
}

void trace_table__merge(struct trace_table *table, const struct trace_table *other)
{
	/* Entries come in the order of their codes, so they would cluster in a smaller table. */
	trace_table__reserve(table, other->nr - min(other->nr, table->nr));
	trace_table__for_each(entry, other)
		trace_table__add(table, entry->trace, entry->sums);
}

void trace_table__exit(struct trace_table *table)
{
	free(table->slots);
	*table = (struct trace_table){};
}
