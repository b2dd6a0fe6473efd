/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_TOOLS_DIFF_EVENTS_H
#define PERFX_TOOLS_DIFF_EVENTS_H

#include "tools/diff/diff.h"

/* After the run: fills in @diff->events and @diff->event_indexes. */
void diff__match_events(struct diff *diff, const struct session *session);

#endif
