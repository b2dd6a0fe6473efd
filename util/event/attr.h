/* SPDX-License-Identifier: GPL-2.0-only */
/* struct perf_event_attr as data: its byte order and its description. */
#ifndef PERFX_EVENT_ATTR_H
#define PERFX_EVENT_ATTR_H

#include "util/base/buf.h"
#include "util/event/abi.h"

/* Flags that are newer than our headers, numbered in their order in the struct. */
#define ATTR_DEFER_CALLCHAIN 38
#define ATTR_DEFER_OUTPUT    39

bool attr__flag(const struct perf_event_attr *attr, unsigned int number);
void attr__set_flag(struct perf_event_attr *attr, unsigned int number);

/* Converts an attr that a machine of the other byte order wrote. */
void attr__swap(struct perf_event_attr *attr);

/* Appends "name: value, ..." for each field that is set, with @separator in place of ": ". */
void attr__format(const struct perf_event_attr *attr, const char *separator, struct buf *out);

#endif
