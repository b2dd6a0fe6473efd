/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a sample counts for. --weight and --latency replace each sample's period before a tool sees
 * it, so every command that sums periods supports them.
 */
#ifndef PERFX_SESSION_WEIGHT_H
#define PERFX_SESSION_WEIGHT_H

#include "util/session/machine.h"

struct weight_opts {
	const char
		*name; /* "period", "samples", "weight" or a tracepoint's field; NULL for period */
	bool latency;  /* divide by the number of running threads */
};

/* One worker's. */
struct weigher;

/* Returns NULL if @opts leaves every period as it is. */
struct weigher *weigher__new(const struct weight_opts *opts);
void weigher__delete(struct weigher *weigher);

/*
 * Sets @sample->period. Returns false if the sample has no such value, and so counts for nothing.
 */
bool weigher__apply(struct weigher *weigher, struct sample *sample);

struct weight_stats {
	u64 nr_weighted, nr_absent, nr_negative;
};

void weigher__add_stats(const struct weigher *weigher, struct weight_stats *stats);
/* After the run: fails if no sample had the value, and warns if some were left out. */
int weight_stats__check(const struct weight_stats *stats, const struct weight_opts *opts,
			struct diag *diag);

/* Whether periods are no longer in their event's unit. */
bool weight_opts__changes_unit(const struct weight_opts *opts);

#endif
