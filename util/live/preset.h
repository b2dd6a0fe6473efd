/* SPDX-License-Identifier: GPL-2.0-only */
/* The sets of events that perfx's own analyses need. */
#ifndef PERFX_LIVE_PRESET_H
#define PERFX_LIVE_PRESET_H

#include "util/live/opts.h"

#define RECORD_PRESETS "sched|io|offcpu|lock|pgo"

/* Adds the events of the preset @name, and what it needs of @opts. */
int record_preset__apply(const char *name, struct live_events *events, struct record_opts *opts);

#endif
