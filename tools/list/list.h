/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of perfx list. */
#ifndef PERFX_TOOLS_LIST_LIST_H
#define PERFX_TOOLS_LIST_LIST_H

#include "util/cli/table.h"
#include "util/pmu/event.h"

struct event_listing {
	struct table table;
	struct live_events events;
	struct diag *diag;
	size_t nr_rows;
};

/* @details may be NULL. */
void event_listing__add_row(struct event_listing *listing, const char *name, const char *kind,
			    const char *details);

/* Adds the events of a kind such as "hw", or those whose names match or contain @pattern. */
void event_listing__add_events(struct event_listing *listing, const char *pattern);
/* Adds the functions or the markers that the probe @pattern matches. */
[[nodiscard]] int event_listing__add_probes(struct event_listing *listing, const char *pattern);
/* Adds the system calls whose names match the glob @pattern. */
void event_listing__add_system_calls(struct event_listing *listing, const char *pattern);

#endif
