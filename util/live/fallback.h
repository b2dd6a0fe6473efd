/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The changes that may be made to an event that the kernel rejects, as in perf's evsel__fallback().
 */
#ifndef PERFX_LIVE_FALLBACK_H
#define PERFX_LIVE_FALLBACK_H

#include "util/live/target.h"
#include "util/pmu/event.h"

/* The fallbacks that change what is measured, so that the user must be told. */
struct fallbacks {
	bool uses_timer;
	bool excludes_kernel;
};

/* Changes @event after perf_event_open() gave @err. Returns false if nothing is left to try. */
bool live_event__fall_back(struct live_event *event, int err, enum target_kind target,
			   struct fallbacks *used);
void fallbacks__warn(const struct fallbacks *used, const struct live_events *events);

#endif
