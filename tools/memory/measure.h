/* SPDX-License-Identifier: GPL-2.0-only */
/* What the engine sums of memory accesses, and of the other operations that Arm SPE samples. */
#ifndef PERFX_TOOLS_MEMORY_MEASURE_H
#define PERFX_TOOLS_MEMORY_MEASURE_H

#include "tools/memory/small-set.h"
#include "util/auxtrace/arm-spe/record.h"
#include "util/base/quantiles.h"
#include "util/profile/profile.h"

enum access_sum {
	/* Records by enum spe_op come first. */
	SUM_RECORDS = SPE_NR_OPS,
	SUM_NO_ACCESS, /* samples that are no memory access, and are in no other sum */
	SUM_TIMED,     /* records that have a latency */
	SUM_LATENCY,
	SUM_WEIGHT, /* the latency, or 1 where there is none */
	SUM_ISSUE_LATENCY,
	SUM_TRANSLATION_LATENCY,
	/* Without SPE, the next six are summed only with @needs_misses. */
	SUM_L1D_ACCESSES,
	SUM_L1D_MISSES,
	SUM_LLC_ACCESSES,
	SUM_LLC_MISSES,
	SUM_TLB_ACCESSES,
	SUM_TLB_MISSES,
	SUM_TAKEN,
	SUM_MISPREDICTED,
	/* The rest are summed only with @needs_snoops. */
	SUM_CONTENDED, /* loads with HitM, or from a peer */
	SUM_CONTENDED_LATENCY,
	SUM_HITM,
	SUM_LOCAL_HITM,
	SUM_REMOTE_HITM,
	SUM_PEER,
	SUM_LOCKED,
	NR_SUMS,
};

/* The earliest sample of a row. */
struct first_access {
	const struct thread *thread; /* NULL if the row has no sample */
	const struct evsel *evsel;
	u64 number, address;
};

struct access_sums {
	u64 of[NR_SUMS];
	/* The rest exists only with @needs_details. */
	struct quantiles latencies;
	struct small_set cpus, threads;
	/* The threads or, for a kernel address, the CPUs that loaded and that stored. */
	struct small_set readers, writers;
	u64 offsets; /* a bit for each data address, modulo 64 */
	struct first_access first;
};

struct measure_opts {
	bool only_accesses; /* a sample that is no memory access goes to SUM_NO_ACCESS */
	u64 ops;	    /* the others are ignored; a bit for each enum spe_op, or 0 for all */
	bool needs_misses, needs_snoops, needs_details, needs_latencies, needs_sharers;
};

/* @opts must outlive the result. */
struct profile_measure measure_opts__get_measure(const struct measure_opts *opts);

#endif
