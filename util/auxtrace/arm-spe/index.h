/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the SPE buffers of a recording lie, and what else must be known before decoding them. */
#ifndef PERFX_AUXTRACE_ARM_SPE_INDEX_H
#define PERFX_AUXTRACE_ARM_SPE_INDEX_H

#include "util/auxtrace/arm-spe/attribution.h"
#include "util/auxtrace/arm-spe/setup.h"
#include "util/input/input.h"

#define SPE_MAX_QUEUES 16384

/* The payload of one AUXTRACE record. */
struct spe_buffer {
	u64 file_offset;
	u64 size; /* with up to 7 bytes of fill */
	u64 head; /* the number of bytes that the queue had before these */
	u64 time; /* about when perf took it from the kernel, or 0 */
};

/* The buffers of one CPU or, in a per-thread recording, of one thread. */
struct spe_queue {
	s32 cpu, tid; /* either may be -1 */
	VEC(struct spe_buffer) buffers;
	/* Ascending: each head at which the kernel says that a record broke off. */
	VEC(u64) truncations;
};

/* The kernel writes an AUX record for each range of SPE data, with flags. */
struct spe_aux_stats {
	u64 aux_records;
	u64 collided;  /* an operation was not sampled, as the one before was still in flight */
	u64 truncated; /* the buffer was full, and sampling stopped until perf emptied it */
	u64 partial;   /* its last record broke off */
};

struct spe_index {
	struct hash queues; /* struct spe_queue, each with at least one buffer */
	struct spe_aux_stats aux;
	VEC(u64) changes; /* ascending: the times of records that alter threads or mappings */
};

/* Takes a pass over an opened perf.data. Also fills @setup and @attribution. */
int spe_index__build(struct spe_index *index, struct input *input, struct spe_setup *setup,
		     struct spe_attribution *attribution);
/* For an input that is one bare buffer. */
int spe_index__cover(struct spe_index *index, struct input *input);
void spe_index__exit(struct spe_index *index);

#endif
