// SPDX-License-Identifier: GPL-2.0-only
#include "util/branch/counts.h"

void counts__init(struct counts *counts)
{
	*counts = (struct counts){
		.context_ranges = HASH_OF(u64),
		.addresses = HASH_OF(u64),
		.not_taken = HASH_OF(u64),
		.paths = PATH_TABLE_INIT(0),
	};
}

void counts__exit(struct counts *counts)
{
	trace_table__exit(&counts->traces);
	hash__exit(&counts->context_ranges);
	hash__exit(&counts->addresses);
	hash__exit(&counts->not_taken);
	path_table__exit(&counts->paths);
}

u64 *counts__get_context_range(struct counts *counts, const struct context_range *context_range)
{
	u64 code = hash__mix(hash__mix(0, (uintptr_t)context_range->callers),
			     (uintptr_t)context_range->start);

	code = hash__mix(hash__mix(code, (uintptr_t)context_range->from),
			 (uintptr_t)context_range->to);
	return hash__intern_words(&counts->context_ranges, code, context_range,
				  sizeof(*context_range));
}

u64 *counts__address(struct counts *counts, u64 address)
{
	return hash__intern(&counts->addresses, &address, sizeof(address), NULL);
}

u64 *counts__get_not_taken(struct counts *counts, u64 address)
{
	return hash__intern(&counts->not_taken, &address, sizeof(address), NULL);
}

void counts__add_event_name(struct counts *counts, const char *name)
{
	if (name && name != counts->event_name &&
	    (!counts->event_name || strcmp(name, counts->event_name) < 0))
		counts->event_name = name;
}

static void merge_addresses(struct hash *sums, const struct hash *other)
{
	const u64 *times;

	hash__for_each(times, other)
		*(u64 *)hash__intern(sums, hash__key(other, times), sizeof(u64), NULL) += *times;
}

static void merge_context_ranges(struct counts *counts, struct counts *other)
{
	const u64 *times;

	vec__for_each(path, &other->paths.list)
		(*path)->priv = path_table__extend(&counts->paths,
						   (*path)->parent ? (*path)->parent->priv : NULL,
						   (*path)->call);
	hash__for_each(times, &other->context_ranges) {
		struct context_range context_range =
			*(const struct context_range *)hash__key(&other->context_ranges, times);

		context_range.callers = context_range.callers ? context_range.callers->priv : NULL;
		*counts__get_context_range(counts, &context_range) += *times;
	}
}

void counts__merge(struct counts *counts, struct counts *other)
{
	/* The first worker's tables are taken over as they are. */
	if (!counts__has_samples(counts)) {
		struct counts empty = *counts;

		*counts = *other;
		*other = empty;
	}
	for (int i = 0; i < NR_SAMPLE_CATEGORIES; i++)
		counts->samples[i] += other->samples[i];
	trace_table__merge(&counts->traces, &other->traces);
	merge_addresses(&counts->addresses, &other->addresses);
	merge_addresses(&counts->not_taken, &other->not_taken);
	counts__add_event_name(counts, other->event_name);
	merge_context_ranges(counts, other);
}
