/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The earlier samples of a query that runs for a long time, or over many processes. A history
 * refers to no thread, map or stack of the session, only to frames, so it survives
 * util/session/compact.h.
 */
#ifndef PERFX_PROFILE_HISTORY_H
#define PERFX_PROFILE_HISTORY_H

#include "util/profile/profile.h"

/* Zeroed is empty. */
struct history {
	struct hash entries, threads, names;
	size_t nr_fields;
	bool drops_ids;			/* threads with the same names become one, with ids of -1 */
	unsigned short random_state[3]; /* for erand48() */
};

/* Adds the entries of a checkpoint. The query must have no measure, and no field with a pointer. */
void history__add(struct history *history, const struct profile *profile);
/* Fills the empty @younger with the share @survival of the samples of @history. */
void history__decay(struct history *younger, const struct history *history, double survival);
/*
 * Adds entries to @result as if @query had collected these samples. @history must outlive it, and
 * must not change meanwhile.
 */
void history__list(const struct history *history, const struct profile *query,
		   struct profile *result);
void history__exit(struct history *history);

#endif
