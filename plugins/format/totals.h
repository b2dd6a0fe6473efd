/* SPDX-License-Identifier: GPL-2.0-only */
/* What an aggregated session holds of each event. */
#ifndef PERFX_PLUGINS_FORMAT_TOTALS_H
#define PERFX_PLUGINS_FORMAT_TOTALS_H

#include "formats.h"

/* In the order of WEIGHTS, for an option. */
enum weight {
	WEIGHT_PERIOD,
	WEIGHT_SAMPLES,
};

#define WEIGHTS "period|samples"

struct total {
	const struct perfx_event *event;
	const char *name;
	uint64_t samples, period;
	uint64_t nr_lost; /* samples that the kernel dropped, unless entries stand for them */
	const struct total *sum; /* itself, or the one that it has been added to */
};

/* By perfx_event__index(), and ended by a zeroed one. Release it with free(). */
struct total *totals__new(struct perfx_session *session);
/* For a format of one event: sums the events of a hybrid CPU's kinds of core. Returns @totals. */
struct total *totals__join_cores(struct total *totals);
/*
 * The first event that has samples, but a tracepoint only if no other has; and of its kinds of core
 * the busiest. NULL if none has.
 */
const struct total *totals__find_main(const struct total *totals);
/* For a format that holds one event: names the others. */
void totals__warn_of_others(const struct total *totals, struct perfx_session *session,
			    const struct total *selected);

/* What the period is in: "ns", "events", or what the input says. */
const char *total__get_unit(const struct total *total);
/* The CPU time that one sample stands for, on average. 0 if the event does not tell. */
uint64_t total__get_sample_ns(const struct total *total);

static inline const struct total *totals__find(const struct total *totals,
					       const struct perfx_entry *entry)
{
	return totals[perfx_event__index(entry->event)].sum;
}

static inline uint64_t entry__get_weight(const struct perfx_entry *entry, enum weight weight)
{
	return weight == WEIGHT_SAMPLES ? entry->samples : entry->period;
}

#endif
