/* SPDX-License-Identifier: GPL-2.0-only */
/* One pair of tracepoints reports all system calls, however many are selected. */
#ifndef PERFX_LIVE_SYSCALL_EVENTS_H
#define PERFX_LIVE_SYSCALL_EVENTS_H

#include "util/pmu/event.h"

#define MAX_SYSCALL_NUMBER 1024

/*
 * Adds raw_syscalls:sys_exit and then raw_syscalls:sys_enter, unsampled. The kernel drops the
 * numbers, from -1 on, for which @is_selected is false, unless the filter for that would be too
 * long. A NULL @is_selected selects all.
 */
[[nodiscard]] int live_events__add_syscalls(struct live_events *events,
					    bool (*is_selected)(const void *context, s64 number),
					    const void *context);

#endif
