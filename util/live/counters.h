/* SPDX-License-Identifier: GPL-2.0-only */
/* The descriptors of the events: one for each event, CPU and thread. */
#ifndef PERFX_LIVE_COUNTERS_H
#define PERFX_LIVE_COUNTERS_H

#include "util/live/target.h"
#include "util/pmu/attr-open.h"
#include "util/pmu/event.h"

/*
 * Opens every event. Where the kernel rejects one, it may fall back, and says so. Then each
 * attr's size is the one that all have in the recording. A counting event that the machine lacks
 * is no error, and gets @is_unsupported.
 */
[[nodiscard]] int live_events__open(struct live_events *events, struct live_target *target);
/* For TARGET_CPUS: opens the events on a @cpu that has come online. It prints no message. */
int live_events__open_cpu(struct live_events *events, const struct live_target *target, int cpu);
/* Starts or stops an event, with its group. */
void live_event__enable(const struct live_event *event, bool on);

/* The records that the kernel lost to a full buffer. Before Linux 6.0 this is always 0. */
u64 live_event__read_lost(const struct live_event *event, const struct counter *counter);

#endif
