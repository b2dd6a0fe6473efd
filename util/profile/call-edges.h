/* SPDX-License-Identifier: GPL-2.0-only */
/* Who calls a function, and whom it calls, over all the chains of one event. */
#ifndef PERFX_PROFILE_CALL_EDGES_H
#define PERFX_PROFILE_CALL_EDGES_H

#include "util/profile/hist.h"

struct call_edge {
	const struct cell *label;
	struct cost cost; /* of the samples that have this call in their chain */
};

struct call_edges {
	struct cost total, self;
	VEC(struct call_edge) callers, callees; /* the hottest first */
};

void call_edges__find(struct call_edges *call_edges, const struct hists *hists,
		      const struct hist_event *event, const struct cell *label);
void call_edges__exit(struct call_edges *call_edges);

#endif
