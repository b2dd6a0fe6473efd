/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sums by trace. Every entry of every branch stack is looked up here, so unlike in struct hash, an
 * entry lies in its slot, and a lookup usually reads one cache line. Zeroed, the table is empty.
 */
#ifndef PERFX_BRANCH_TRACE_TABLE_H
#define PERFX_BRANCH_TRACE_TABLE_H

#include "util/base/hash.h"

/* A taken branch, and the range from its target to @end, the source of the next one. */
struct trace {
	u64 from, to, end; /* each may be ADDRESS_FOREIGN, and @from or @end ADDRESS_UNKNOWN */
};

struct trace_counts {
	u64 times;
	u64 mispredicted;
	u64 timed, cycles; /* how many executions the hardware timed, and the sum of their cycles */
};

static inline void trace_counts__add(struct trace_counts *sums, const struct trace_counts *more)
{
	sums->times += more->times;
	sums->mispredicted += more->mispredicted;
	sums->timed += more->timed;
	sums->cycles += more->cycles;
}

struct trace_entry {
	struct trace trace;
	union {
		struct trace_counts sums; /* @sums.times is 0 in a free slot */
		struct {
			u64 times;
			void *priv[4]; /* for an owner that needs no other sum; NULL at first */
		};
	};
};

/* Open addressing with linear probing, at most half full. */
struct trace_table {
	struct trace_entry *slots;
	size_t nr, nr_slots;
};

void trace_table__grow(struct trace_table *table, size_t nr_more);
/* The slow path of trace_table__get_at(). */
struct trace_entry *trace_table__probe(struct trace_table *table, struct trace_entry *home,
				       u64 from, u64 to, u64 end);

/* Lets @nr_more entries be added. */
static inline void trace_table__reserve(struct trace_table *table, size_t nr_more)
{
	if (unlikely(2 * (table->nr + nr_more) > table->nr_slots))
		trace_table__grow(table, nr_more);
}

/* The first slot to try for @trace. A caller with many traces at hand should prefetch it. */
static inline struct trace_entry *trace_table__find_home(const struct trace_table *table,
							 struct trace trace)
{
	u64 code = hash__slot_of((trace.from << 26) + (trace.to << 13) + trace.end, 32);

	return &table->slots[code * table->nr_slots >> 32];
}

/*
 * Finds or adds an entry, for which there must be capacity. The caller must add to its @sums.times.
 * Entries move, so the result is valid until the next call.
 */
static inline struct trace_entry *trace_table__get_at(struct trace_table *table,
						      struct trace_entry *home, struct trace trace)
{
	if (likely(home->trace.from == trace.from && home->trace.to == trace.to &&
		   home->trace.end == trace.end && home->sums.times))
		return home;
	return trace_table__probe(table, home, trace.from, trace.to, trace.end);
}

/* Adds @sums to the entry of @trace, and returns that. It needs no capacity. */
static inline struct trace_entry *trace_table__add(struct trace_table *table, struct trace trace,
						   struct trace_counts sums)
{
	struct trace_entry *entry;

	trace_table__reserve(table, 1);
	entry = trace_table__get_at(table, trace_table__find_home(table, trace), trace);
	trace_counts__add(&entry->sums, &sums);
	return entry;
}

/* Adds @other to @table. */
void trace_table__merge(struct trace_table *table, const struct trace_table *other);
void trace_table__exit(struct trace_table *table);

/* Declares @entry, each entry in no fixed order. */
#define trace_table__for_each(entry, table)                                \
	for (const struct trace_entry *entry = (table)->slots;             \
	     entry && entry < (table)->slots + (table)->nr_slots; entry++) \
		if (entry->sums.times)

#endif
