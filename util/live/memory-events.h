/* SPDX-License-Identifier: GPL-2.0-only */
/* The events with which this machine's PMU samples loads and stores. */
#ifndef PERFX_LIVE_MEMORY_EVENTS_H
#define PERFX_LIVE_MEMORY_EVENTS_H

#include "util/pmu/event.h"

#define DEFAULT_MIN_LATENCY 30

struct memory_event_opts {
	bool loads, stores;
	unsigned int min_latency; /* of loads, in cycles; 0 for the default */
};

/* Returns a negative errno, after a message, if no PMU can do what @opts asks. */
int live_events__add_memory_events(struct live_events *events,
				   const struct memory_event_opts *opts);

#endif
