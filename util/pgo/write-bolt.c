// SPDX-License-Identifier: GPL-2.0-only
/*
 * BOLT finds its own basic blocks, so it takes bare addresses, one record to a line:
 *
 *	B from to count mispredictions		a taken branch
 *	F start end count			a run with no branch taken
 *	T from to end count			a branch and the run after it
 *	E name					the event of the plain samples
 *	S address count				a plain sample
 */
#include <ctype.h>

#include "util/base/sort.h"
#include "util/pgo/write.h"

static void put_address(struct buf *out, u64 address)
{
	buf__add_text(out, address == ADDRESS_FOREIGN ? " X:" : " ");
	buf__add_hex(out, address == ADDRESS_FOREIGN ? 0 : address);
}

static void put_record(struct buf *out, char type, const u64 *addresses, int nr_addresses,
		       u64 count)
{
	buf__add_char(out, type);
	for (int i = 0; i < nr_addresses; i++)
		put_address(out, addresses[i]);
	buf__add_char(out, ' ');
	buf__add_u64(out, count);
}

/* Only B has a field for mispredictions, so those of a T follow it in a B with no count. */
static void put_trace(struct buf *out, const struct trace *trace, const struct trace_counts *sums)
{
	const u64 addresses[] = { trace->from, trace->to, trace->end };
	bool has_run = trace->to != ADDRESS_FOREIGN && trace->end < ADDRESS_UNKNOWN;
	bool has_branch = trace->from != ADDRESS_UNKNOWN;

	if (has_run) {
		put_record(out, has_branch ? 'T' : 'F', addresses + !has_branch, 2 + has_branch,
			   sums->times);
		buf__add_char(out, '\n');
	}
	if (has_branch && (!has_run || sums->mispredicted)) {
		put_record(out, 'B', addresses, 2, has_run ? 0 : sums->times);
		buf__printf(out, " %" PRIu64 "\n", sums->mispredicted);
	}
}

static int compare_records(const void *left, const void *right)
{
	const struct trace *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(a->to, b->to) ?: compare(a->end, b->end);
}

static void write_traces(const struct trace_table *traces, struct buf *out)
{
	VEC(struct trace_entry) records __cleanup(vec__cleanup) = {};

	trace_table__for_each(entry, traces)
		vec__push(&records, *entry);
	vec__sort(&records, compare_records);
	vec__for_each(record, &records)
		put_trace(out, &record->trace, &record->sums);
}

/* BOLT scales the samples by the kind of event. The name is one word. */
static void write_event(const char *name, struct buf *out)
{
	buf__add_text(out, "E ");
	for (; *name; name++)
		buf__add_char(out, isgraph((u8)*name) ? *name : '_');
	buf__add_char(out, '\n');
}

static void write_addresses(const struct counts *counts, struct buf *out)
{
	const struct hash *addresses = &counts->addresses;
	struct counted_pairs samples __cleanup(vec__cleanup) = {};
	const u64 *times;

	hash__for_each(times, addresses)
		vec__push(&samples, (struct counted_pair){
					    *(const u64 *)hash__key(addresses, times), 0, *times });
	vec__sort_by(&samples, from);
	write_event(counts->event_name ?: "unknown", out);
	vec__for_each(sample, &samples) {
		put_record(out, 'S', &sample->from, 1, sample->count);
		buf__add_char(out, '\n');
	}
}

void counts__write_bolt(const struct counts *counts, struct buf *out)
{
	if (counts->traces.nr)
		write_traces(&counts->traces, out);
	else
		write_addresses(counts, out);
}
