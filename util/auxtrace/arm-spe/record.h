/* SPDX-License-Identifier: GPL-2.0-only */
/* What Arm's Statistical Profiling Extension says of one sampled operation. */
#ifndef PERFX_AUXTRACE_ARM_SPE_RECORD_H
#define PERFX_AUXTRACE_ARM_SPE_RECORD_H

#include "util/base/buf.h"

enum spe_op {
	SPE_OP_OTHER,
	SPE_OP_LOAD,
	SPE_OP_STORE,
	SPE_OP_BRANCH,
	SPE_NR_OPS,
};

/* In a branch's @op_bits. */
#define SPE_BRANCH_CONDITIONAL BIT(0)

/* The numbers of the bits of @events. Those left out mean what each core likes. */
enum spe_event {
	SPE_EXCEPTION,
	SPE_RETIRED,
	SPE_L1D_ACCESS,
	SPE_L1D_MISS,
	SPE_TLB_ACCESS,
	SPE_TLB_MISS,
	SPE_NOT_TAKEN,
	SPE_MISPREDICTED,
	SPE_LLC_ACCESS,
	SPE_LLC_MISS,
	SPE_REMOTE_ACCESS,
	SPE_MISALIGNED,
	SPE_IN_TRANSACTION = 16,
	SPE_PARTIAL_PREDICATE,
	SPE_EMPTY_PREDICATE,
	SPE_L2D_ACCESS,
	SPE_L2D_MISS,
	SPE_LINE_MODIFIED,
	SPE_RECENTLY_FETCHED,
	SPE_SNOOPED,
	SPE_STREAMING_SVE,
	SPE_SHARED_SME,
	SPE_NR_EVENTS,
};

/* The packets that a record may have, as bits of @packets. */
enum spe_packet {
	/* Addresses and counters are in the order of their indexes. */
	SPE_PC,
	SPE_TARGET,
	SPE_DATA_VA,
	SPE_DATA_PA,
	SPE_PREVIOUS_TARGET,
	SPE_TOTAL_LATENCY,
	SPE_ISSUE_LATENCY,
	SPE_TRANSLATION_LATENCY,
	SPE_CONTEXT_EL1,
	SPE_CONTEXT_EL2,
	SPE_OPERATION,
	SPE_EVENTS,
	SPE_DATA_SOURCE,
	SPE_TIMESTAMP,
};

/* Fields whose packets are absent are 0. Addresses are canonical, with no tag. */
struct spe_record {
	u64 pc;
	u64 target;
	u64 data_va;
	u64 data_pa;
	u64 previous_target; /* of the last branch that was taken before this operation */
	u64 events;
	u64 timestamp;					       /* in ticks of the system counter */
	u32 context;					       /* where Linux keeps the tid */
	u16 total_latency, issue_latency, translation_latency; /* in cycles */
	u16 data_source;
	u16 packets;
	u8 el; /* the exception level */
	u8 op; /* enum spe_op */
	u8 op_bits;

	/* Not from the packets. */
	u8 core;   /* enum spe_core */
	u8 origin; /* enum spe_origin */
	s16 cpu;   /* -1 in a per-thread recording */
};

static inline bool spe_record__has(const struct spe_record *record, enum spe_packet packet)
{
	return record->packets & BIT(packet);
}

static inline bool spe_record__has_context(const struct spe_record *record)
{
	return record->packets & (BIT(SPE_CONTEXT_EL1) | BIT(SPE_CONTEXT_EL2));
}

static inline bool spe_record__has_event(const struct spe_record *record, enum spe_event event)
{
	return record->events & BIT(event);
}

static inline bool spe_record__is_memory(const struct spe_record *record)
{
	return record->op == SPE_OP_LOAD || record->op == SPE_OP_STORE;
}

/* Some cores flag unconditional branches as not taken. */
static inline bool spe_record__is_taken(const struct spe_record *record)
{
	bool falls_through = spe_record__has_event(record, SPE_NOT_TAKEN) &
			     !!(record->op_bits & SPE_BRANCH_CONDITIONAL);

	return (record->op == SPE_OP_BRANCH) & !falls_through;
}

const char *spe_op__name(enum spe_op op);
/* Appends what the operation packet tells, such as "load,exclusive" or "branch,indirect,call". */
void spe_op__describe(enum spe_op op, u8 bits, struct buf *out);
/* NULL for a bit that the architecture does not define. */
const char *spe_event__name(unsigned int bit);
/* Appends the names, or else the numbers, of the bits of @events, with commas between. */
void spe_events__describe(u64 events, struct buf *out);

#endif
