/* SPDX-License-Identifier: GPL-2.0-only */
/* How SPE was set up on the recorded machine: its cores, its clock and its hardware filters. */
#ifndef PERFX_AUXTRACE_ARM_SPE_SETUP_H
#define PERFX_AUXTRACE_ARM_SPE_SETUP_H

#include "util/auxtrace/arm-spe/data-source.h"
#include "util/base/cursor.h"
#include "util/event/env.h"
#include "util/event/evsel.h"
#include "util/event/time-conv.h"

#define SPE_MAX_CPUS 8192

/* From the system counter to perf's clock. */
struct spe_setup {
	struct time_conv clock;
	bool has_info; /* an AUXTRACE_INFO record has said that the trace is SPE */
	u32 pmu_type;
	u64 min_interval;
	VEC(u8) cores; /* enum spe_core, by CPU; empty in version 1 of AUXTRACE_INFO */
	bool has_cores_of_several_kinds;
	u8 first_core;
};

/* Takes what follows the header of an AUXTRACE_INFO record, and may return -EBADMSG. */
int spe_setup__read_info(struct spe_setup *setup, struct cursor body);
void spe_setup__exit(struct spe_setup *setup);

/* @cpu may be -1. */
enum spe_core spe_setup__core(const struct spe_setup *setup, const struct env *env, s32 cpu);
/* The number of operations for each record: what the driver makes of the event's period. */
u64 spe_setup__interval(const struct spe_setup *setup, const struct env *env,
			const struct evsel *evsel);

bool spe_event__has_timestamps(const struct evsel *evsel);
bool spe_event__keeps_all_branches(const struct evsel *evsel);
/* Appends the filters of an SPE event as perf record's terms. Appends nothing if it has none. */
void spe_event__describe_filters(const struct evsel *evsel, struct buf *out);

#endif
