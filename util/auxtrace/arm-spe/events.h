/* SPDX-License-Identifier: GPL-2.0-only */
/* The events under which SPE records appear as samples. */
#ifndef PERFX_AUXTRACE_ARM_SPE_EVENTS_H
#define PERFX_AUXTRACE_ARM_SPE_EVENTS_H

#include "util/auxtrace/arm-spe/opts.h"
#include "util/auxtrace/arm-spe/setup.h"
#include "util/event/sample.h"

#define SPE_MAX_EVENTS 10

/* An event, and which records are its samples. */
struct spe_selector {
	const struct evsel *evsel;
	u64 events; /* any of these; 0 for any record */
	u32 ops;    /* likewise, a bit for each enum spe_op */
	u64 one_in; /* of each queue's records */
};

struct spe_events {
	size_t nr;
	struct spe_selector at[SPE_MAX_EVENTS];
	const struct time_conv *clock;
	bool has_extras;
};

/* Adds the events to @evlist. @recorded is the one that perf record opened, or NULL. */
void spe_events__init(struct spe_events *events, struct evlist *evlist,
		      const struct evsel *recorded, const struct spe_setup *setup,
		      const struct env *env, const struct spe_opts *opts);

/* @ordinal counts the records of the queue, from 1. */
static inline bool spe_selector__matches(const struct spe_selector *selector,
					 const struct spe_record *record, u64 ordinal)
{
	return (!selector->events || selector->events & record->events) &&
	       (!selector->ops || selector->ops & BIT(record->op)) &&
	       (selector->one_in <= 1 || ordinal % selector->one_in == 0);
}

static inline u8 spe_record__cpumode(const struct spe_record *record)
{
	static const u8 modes[2][2] = {
		{ PERF_RECORD_MISC_USER, PERF_RECORD_MISC_HYPERVISOR },
		{ PERF_RECORD_MISC_KERNEL, PERF_RECORD_MISC_KERNEL },
	};

	return modes[record->pc >> 63][record->el >> 1];
}

void evsel__decode_spe(const struct evsel *evsel, const void *data, struct arena *scratch,
		       struct sample *sample);

/* The record that @sample was made from, or NULL if it is of another event. */
static inline const struct spe_record *sample__spe_record(const struct sample *sample)
{
	return sample->evsel->decode == evsel__decode_spe ? (const void *)sample->raw : NULL;
}

#endif
