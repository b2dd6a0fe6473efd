/* SPDX-License-Identifier: GPL-2.0-only */
/* Which events a profile has values for, and what it calls them. */
#ifndef PERFX_PLUGINS_FORMAT_PPROF_COLUMNS_H
#define PERFX_PLUGINS_FORMAT_PPROF_COLUMNS_H

#include "../totals.h"

/* Two values of every sample. */
struct column {
	const struct perfx_event *event;
	char *samples_type; /* NULL if the input has no sample counts: that value is left out */
	char *period_type;
	const char *period_unit;
};

struct columns {
	PERFX_ARRAY(struct column) list;
	uint32_t preferred; /* the one that pprof is to show first */
	/* private */
	uint32_t *by_event_index;
	struct perfx_hash *by_attr;
};

/* One for each name of an event. @totals is from totals__new(). */
void columns__init(struct columns *columns, struct perfx_session *session,
		   const struct total *totals);
/* One for each attr of @input, named as perf_to_profile does. */
void columns__init_by_attr(struct columns *columns, const struct perfx_input *input);
void columns__exit(struct columns *columns);

uint32_t columns__find(const struct columns *columns, const struct perfx_event *event);

#endif
