/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_TRACEPOINT_TRACING_DATA_H
#define PERFX_TRACEPOINT_TRACING_DATA_H

#include "util/event/env.h"
#include "util/event/evsel.h"

/*
 * Parses the tracepoint formats of a recording into @env->tep, and gives each tracepoint of
 * @evlist its own. Returns -EBADMSG if the data is corrupt; the formats before that are kept.
 */
int tracing_data__parse(const void *data, size_t size, struct env *env, struct evlist *evlist);

#endif
