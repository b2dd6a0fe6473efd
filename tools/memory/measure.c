// SPDX-License-Identifier: GPL-2.0-only
#include "tools/memory/measure.h"

#include "tools/memory/sample.h"

/* SPE counts latencies in 16 bits, so their percentiles are exact. */
#define LATENCY_BITS 15

static bool has_either_event(const struct spe_record *record, enum spe_event one,
			     enum spe_event other)
{
	return record->events & (BIT(one) | BIT(other));
}

static void add_spe_events(u64 *sums, const struct spe_record *record)
{
	sums[SUM_ISSUE_LATENCY] += record->issue_latency;
	sums[SUM_TRANSLATION_LATENCY] += record->translation_latency;
	sums[SUM_L1D_ACCESSES] += has_either_event(record, SPE_L1D_ACCESS, SPE_L1D_MISS);
	sums[SUM_L1D_MISSES] += spe_record__has_event(record, SPE_L1D_MISS);
	sums[SUM_LLC_ACCESSES] += has_either_event(record, SPE_LLC_ACCESS, SPE_LLC_MISS);
	sums[SUM_LLC_MISSES] += spe_record__has_event(record, SPE_LLC_MISS);
	sums[SUM_TLB_ACCESSES] += has_either_event(record, SPE_TLB_ACCESS, SPE_TLB_MISS);
	sums[SUM_TLB_MISSES] += spe_record__has_event(record, SPE_TLB_MISS);
	sums[SUM_TAKEN] += spe_record__is_taken(record);
	sums[SUM_MISPREDICTED] += spe_record__has_event(record, SPE_MISPREDICTED);
}

/* An access reaches a cache if it missed all nearer ones. */
static void add_misses(u64 *sums, struct data_source source)
{
	bool misses_llc = source.level > LEVEL_LLC ||
			  (source.level == LEVEL_LLC && (source.is_miss || source.is_remote));

	sums[SUM_L1D_ACCESSES] += source.level != LEVEL_UNKNOWN;
	sums[SUM_L1D_MISSES] += source.level > LEVEL_L1 || (source.level && source.is_miss);
	sums[SUM_LLC_ACCESSES] += source.level >= LEVEL_LLC;
	sums[SUM_LLC_MISSES] += misses_llc;
	sums[SUM_TLB_ACCESSES] += source.has_tlb;
	sums[SUM_TLB_MISSES] += source.is_tlb_miss;
}

static void add_snoops(u64 *sums, const struct sample *sample, enum spe_op op, u64 latency)
{
	struct data_source source = data_source__decode(sample__get_data_source(sample));
	u64 address;

	sums[SUM_LOCKED] += source.is_locked;
	if (op != SPE_OP_LOAD || !(source.is_hitm || source.is_peer) ||
	    !sample__get_data_address(sample, &address))
		return;
	sums[SUM_CONTENDED]++;
	sums[SUM_CONTENDED_LATENCY] += latency;
	sums[SUM_HITM] += source.is_hitm;
	sums[source.is_remote ? SUM_REMOTE_HITM : SUM_LOCAL_HITM] += source.is_hitm;
	sums[SUM_PEER] += source.is_peer;
}

static void add_details(struct access_sums *sums, const struct sample *sample, enum spe_op op,
			const struct measure_opts *opts)
{
	/* The instances lie in a few arenas, so the low bits of an address tell them apart. */
	u32 thread = (uintptr_t)sample->thread->instance / sizeof(u64), sharer;
	u64 address;

	if (sample__get_data_address(sample, &address))
		sums->offsets |= BIT(address % 64);
	if (sample->cpu >= 0)
		small_set__add(&sums->cpus, sample->cpu);
	small_set__add(&sums->threads, thread);
	sharer = address__is_kernel(address) && sample->cpu >= 0 ? (u32)sample->cpu : thread;
	if (opts->needs_sharers && (op == SPE_OP_LOAD || op == SPE_OP_STORE))
		small_set__add(op == SPE_OP_LOAD ? &sums->readers : &sums->writers, sharer);
	if (!sums->first.thread || sample->number < sums->first.number)
		sums->first = (struct first_access){ sample->thread, sample->evsel, sample->number,
						     address };
}

static void add_sample(const struct profile_measure *measure, void *row_sums,
		       const struct sample *sample, const struct branch *)
{
	const struct spe_record *record = sample__spe_record(sample);
	const struct measure_opts *opts = measure->context;
	enum spe_op op = record ? record->op : sample__get_operation(sample);
	u64 latency = record ? record->total_latency : sample->extras->weight, address;
	u64 *sums = row_sums;

	if (opts->only_accesses && op != SPE_OP_LOAD && op != SPE_OP_STORE &&
	    !sample__get_data_address(sample, &address)) {
		sums[SUM_NO_ACCESS]++;
		return;
	}
	if (opts->ops && !(opts->ops & BIT(op)))
		return;
	sums[op]++;
	sums[SUM_RECORDS]++;
	sums[SUM_TIMED] += record || latency;
	sums[SUM_LATENCY] += latency;
	sums[SUM_WEIGHT] += latency ?: 1;
	if (record)
		add_spe_events(sums, record);
	else if (opts->needs_misses)
		add_misses(sums, data_source__decode(sample->extras->data_src));
	if (opts->needs_snoops)
		add_snoops(sums, sample, op, latency);
	if (opts->needs_details)
		add_details(row_sums, sample, op, opts);
	if (opts->needs_latencies && (record || latency))
		quantiles__add(&((struct access_sums *)row_sums)->latencies, latency, LATENCY_BITS);
}

static void merge_counts(void *counts, const void *more)
{
	for (int i = 0; i < NR_SUMS; i++)
		((u64 *)counts)[i] += ((const u64 *)more)[i];
}

static void merge_details(void *details, const void *other)
{
	const struct access_sums *more = other;
	struct access_sums *sums = details;

	merge_counts(sums->of, more->of);
	quantiles__merge(&sums->latencies, &more->latencies);
	small_set__merge(&sums->cpus, &more->cpus);
	small_set__merge(&sums->threads, &more->threads);
	small_set__merge(&sums->readers, &more->readers);
	small_set__merge(&sums->writers, &more->writers);
	sums->offsets |= more->offsets;
	if (more->first.thread && (!sums->first.thread || more->first.number < sums->first.number))
		sums->first = more->first;
}

static void free_details(void *details)
{
	struct access_sums *sums = details;

	quantiles__exit(&sums->latencies);
	small_set__exit(&sums->cpus);
	small_set__exit(&sums->threads);
	small_set__exit(&sums->readers);
	small_set__exit(&sums->writers);
}

struct profile_measure measure_opts__get_measure(const struct measure_opts *opts)
{
	if (opts->needs_details)
		return (struct profile_measure){ sizeof(struct access_sums), add_sample,
						 merge_details, free_details, opts };
	return (struct profile_measure){ offsetof(struct access_sums, latencies), add_sample,
					 merge_counts, NULL, opts };
}
