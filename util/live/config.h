/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the options and each event's own terms into the attrs that the kernel gets. */
#ifndef PERFX_LIVE_CONFIG_H
#define PERFX_LIVE_CONFIG_H

#include "util/arch/registers.h"
#include "util/live/opts.h"

/*
 * For events that are only counted. It uses the cgroups, privilege levels, inheritance and delay
 * of @opts.
 */
int live_events__configure_counting(struct live_events *events, const struct record_opts *opts,
				    const struct live_target *target);
/*
 * One event also reports maps, names and forks: the first if it sees all of them, else a dummy
 * that is added. *@tracker is set to it.
 */
int live_events__configure(struct live_events *events, const struct record_opts *opts,
			   const struct live_target *target, struct live_event **tracker);

#endif
