/* SPDX-License-Identifier: GPL-2.0-only */
/* The samples that the kernel dropped, which two kinds of record tell of. */
#ifndef PERFX_SESSION_LOSSES_H
#define PERFX_SESSION_LOSSES_H

#include "util/event/record.h"

struct event_losses {
	u64 records, samples;
	u64 throttled_ns;
};

struct losses {
	struct event_losses all;	   /* the sums of LOST and of LOST_SAMPLES */
	VEC(struct event_losses) by_event; /* by evsel->index; may be shorter than the evlist */
	struct hash throttle_starts;	   /* a stream id to the time when it was throttled, or 0 */
};

void losses__add(struct losses *losses, const struct evlist *evlist, const struct record *record);
u64 losses__of_event(const struct losses *losses, const struct evsel *evsel);
u64 losses__of_events(const struct losses *losses, const struct evlist *evlist);

/* For THROTTLE and UNTHROTTLE, between which a counter takes no samples. */
void losses__add_throttle(struct losses *losses, const struct record *record);
/*
 * Estimates the samples that throttling suppressed, of which @nr_samples were recorded in
 * @duration_ns.
 */
u64 losses__estimate_throttled(const struct losses *losses, const struct evsel *evsel,
			       u64 nr_samples, u64 duration_ns);
void losses__exit(struct losses *losses);

#endif
