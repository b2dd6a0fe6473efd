/* SPDX-License-Identifier: GPL-2.0-only */
/* Why the kernel rejected an event, and what the user can do about it. */
#ifndef PERFX_LIVE_OPEN_ERROR_H
#define PERFX_LIVE_OPEN_ERROR_H

#include "util/live/target.h"
#include "util/pmu/event.h"

#define PARANOID_SYSCTL "kernel.perf_event_paranoid"

int read_paranoid_level(void);

/* Whether @err from perf_event_open() means that no PMU of this machine has @event. */
bool live_event__is_unsupported_error(const struct live_event *event, int err);
/* Prints the message for @err, which perf_event_open() gave for @event. Returns @err. */
int live_event__report_open_error(const struct live_event *event, int err, enum target_kind target,
				  struct diag *diag);

#endif
