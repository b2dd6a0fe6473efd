/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Bounds the memory of a session that runs for days.
 *
 * The tool has TOOL_UNBIASED and TOOL_LONG_RUNNING. Its frames then refer to no map, and user
 * addresses outside every map share one frame, so there are only as many frames as there is code.
 * Frames, sites and dsos live as long as the session. Threads, maps and stacks do not.
 */
#ifndef PERFX_SESSION_COMPACT_H
#define PERFX_SESSION_COMPACT_H

#include "util/session/session.h"

/* Zeroed at first. */
struct compactor {
	u64 nr_samples; /* of the machine, when the stacks were last freed */
};

/* Call it at each checkpoint of @tool, which must keep no pointer to a thread, map or stack. */
void compactor__run(struct compactor *compactor, struct session *session, const struct tool *tool,
		    struct machine *machine);

/* The same for a recording of many processes, whose tool has the callback release_threads. */
bool machine__should_release_threads(const struct machine *machine);
/* No batch may be in flight. */
void session__release_threads(struct session *session, struct tool *tool, struct machine *machine);

#endif
