/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoints. One is known by its directory: ROOT/events/SYSTEM/NAME. */
#ifndef PERFX_PMU_TRACEFS_H
#define PERFX_PMU_TRACEFS_H

#include "util/base/buf.h"
#include "util/base/list.h"
#include "util/pmu/event.h"

/* Returns where tracefs is, or should be, mounted. To be freed. */
char *tracefs__find_root(const char *sysfs);
/* Adds the tracepoints that match @pattern, such as "sched:sched_wak*", to @paths. */
void tracefs__find(const char *sysfs, const char *pattern, struct list *paths);
/* After a tracepoint was not found: says why that may be. */
void tracefs__hint(const char *sysfs, struct diag *diag);

u64 tracepoint__id(const char *path);
/* Returns "SYSTEM:NAME" and then @suffix, to be freed. */
char *tracepoint__name(const char *path, const char *suffix);

/* Appends the formats of the tracepoints among @events, if any, as a perf.data holds them. */
void tracefs__describe(const struct live_events *events, struct buf *out);

#endif
