/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_PMU_PARSE_EVENTS_H
#define PERFX_PMU_PARSE_EVENTS_H

#include "util/pmu/event.h"

/* Adds the events of one -e option. */
int live_events__parse(struct live_events *events, const char *list);
/* Likewise, but returns false, with no message, if this machine does not know one of them. */
bool live_events__try_parse(struct live_events *events, const char *list);

#endif
