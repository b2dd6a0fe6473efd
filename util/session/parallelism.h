/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts the recorded threads that are on a CPU, from records of context switches. A thread that
 * was running when the recording began is known from its first sample.
 */
#ifndef PERFX_SESSION_PARALLELISM_H
#define PERFX_SESSION_PARALLELISM_H

#include "util/event/record.h"

struct parallelism {
	struct hash states; /* a tid to its enum run_state */
	u32 nr_running;
};

#define PARALLELISM_INIT ((struct parallelism){ HASH_OF(u8) })

/* Call these in time order. */
void parallelism__process_record(struct parallelism *parallelism, const struct record *record);
/* Returns the number of running threads as of a sample of thread @tid, which is at least 1. */
u16 parallelism__process_sample(struct parallelism *parallelism, s32 tid);
void parallelism__exit(struct parallelism *parallelism);

#endif
