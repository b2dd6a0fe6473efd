/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf_event_open system call, and probes of what the running kernel supports. */
#ifndef PERFX_PMU_ATTR_OPEN_H
#define PERFX_PMU_ATTR_OPEN_H

#include <sys/types.h>

#include "util/event/abi.h"

/* perf_event_open(2). Returns a descriptor or a negative errno. */
int attr__open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags);
/* Makes @attr that of an event that does nothing, and that any user may open on their own task. */
void attr__make_idle(struct perf_event_attr *attr);
/*
 * Returns 0 if the kernel accepts the settings in @attr for an idle event on this thread, else a
 * negative errno. The event is the dummy one unless @attr has a config.
 */
int attr__probe(struct perf_event_attr attr);

#endif
