/* SPDX-License-Identifier: GPL-2.0-only */
/* Files by build-id from $DEBUGINFOD_URLS, through elfutils' client and its cache. */
#ifndef PERFX_SYMBOL_SEARCH_DEBUGINFOD_H
#define PERFX_SYMBOL_SEARCH_DEBUGINFOD_H

#include "util/base/diag.h"

/* What a session has learnt about the servers. A zeroed one is ready. */
struct debuginfod {
	atomic_int err; /* the negative errno of the first lookup that failed, or of a timeout */
	atomic_uint nr_failures;
};

/* Says why if no server can be asked. */
int debuginfod__check(struct diag *diag);
/*
 * Sets @path, to be freed, to a copy of the debug file or else the program. Any thread may ask.
 * After a timeout, only the client's cache is searched.
 */
int debuginfod__fetch(struct debuginfod *servers, const u8 *id, size_t size, bool needs_debug,
		      char **path);
/* Reports the lookups that failed for another reason than a file that the servers lack. */
void debuginfod__warn(const struct debuginfod *servers, struct diag *diag);

#endif
