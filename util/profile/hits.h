/* SPDX-License-Identifier: GPL-2.0-only */
/* The binaries that samples touch: as their own address, a caller, a branch or a data address. */
#ifndef PERFX_PROFILE_HITS_H
#define PERFX_PROFILE_HITS_H

#include "util/session/session.h"

struct hit {
	struct dso *dso;
	u64 nr_samples; /* whose own address it holds */
	bool is_hit;
};

DEFINE_VEC(hits, struct hit); /* by input, then in the order of first maps */

/*
 * Runs the session. The result also has the code that was mapped but never hit. Callers count as
 * hits only @with_callers, since finding them may take unwinding.
 */
[[nodiscard]] int hits__collect(struct hits *hits, struct session *session, bool with_callers);

#endif
