/* SPDX-License-Identifier: GPL-2.0-only */
/* perfx report --stats: how many records there are of each type and event. */
#ifndef PERFX_TOOLS_REPORT_STATS_H
#define PERFX_TOOLS_REPORT_STATS_H

#include "util/cli/table.h"
#include "util/session/session.h"

/* Runs the session. */
int stats__print(struct session *session, struct output *output, enum table_format format);

#endif
