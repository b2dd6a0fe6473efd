/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose record it is. SPE knows no threads, so that is worked out from the rest of a recording. */
#ifndef PERFX_AUXTRACE_ARM_SPE_ATTRIBUTION_H
#define PERFX_AUXTRACE_ARM_SPE_ATTRIBUTION_H

#include "util/auxtrace/arm-spe/record.h"
#include "util/auxtrace/arm-spe/setup.h"
#include "util/input/source.h"

/* Where a record's tid came from, the best first. */
enum spe_origin {
	SPE_FROM_CONTEXT,
	SPE_FROM_SWITCH,
	SPE_FROM_SAMPLE, /* the CPU's latest sample of another event: an estimate */
	SPE_FROM_BUFFER, /* exact only in a per-thread recording */
	SPE_FROM_UNKNOWN,
	SPE_NR_ORIGINS,
	SPE_UNASSIGNED = SPE_NR_ORIGINS,
};

#define SPE_PID_PENDING (-2)
/* How long after its time a record may be assigned. */
#define SPE_MAX_DELAY_NS (10 * NSEC_PER_MSEC)

struct spe_attribution {
	const struct time_conv *clock;
	bool is_timed; /* else records cannot be ordered with switches and samples */
	bool has_all_switches, has_lost_records;
	u64 nr_records[SPE_NR_ORIGINS]; /* but for those with a CONTEXT packet */

	/* private */
	VEC(struct spe_cpu) cpus;
	struct hash first_pids; /* s32, by tid: for threads that only later records tell of */
	size_t nr_first_pids;
	struct arena scratch;
};

void spe_attribution__init(struct spe_attribution *attribution, const struct time_conv *clock);
void spe_attribution__exit(struct spe_attribution *attribution);

/* The first pass, in the order of the file: learns how things stood when the recording began. */
void spe_attribution__prescan_record(struct spe_attribution *attribution,
				     const struct record *record);
void spe_attribution__prescan_thread(struct spe_attribution *attribution, s32 pid, s32 tid);

/* The second pass, in time order. */
void spe_attribution__process_record(struct spe_attribution *attribution,
				     const struct entry *entry);
void spe_attribution__process_sample(struct spe_attribution *attribution,
				     const struct entry *entry);

/*
 * As a record is decoded, on any thread: gives @entry the tid of its CONTEXT packet, or
 * else @buffer_tid for now. The sequencer then need not read most records.
 */
static inline void spe_attribution__prepare(struct spe_record *record, s32 buffer_tid,
					    struct entry *entry)
{
	/* Only the idle task has tid 0, and it runs no user code: the register is then unused. */
	bool has_tid = spe_record__has_context(record) && (s32)record->context >= 0 &&
		       (record->context | record->el);

	record->origin = has_tid ? SPE_FROM_CONTEXT : SPE_UNASSIGNED;
	entry->pid = has_tid ? -1 : SPE_PID_PENDING;
	entry->tid = has_tid ? (s32)record->context : buffer_tid;
}

/* Settles the task of a prepared entry. A pid of -1 is left for the session to find. */
void spe_attribution__assign(struct spe_attribution *attribution, struct entry *entry);

/* NULL for SPE_FROM_UNKNOWN. */
const char *spe_origin__name(enum spe_origin origin);

#endif
