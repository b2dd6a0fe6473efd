/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel reports only what changes. These write the records that it would have sent for what
 * was there before. They have no time, so readers apply them at once.
 */
#ifndef PERFX_LIVE_SYNTHESIZE_H
#define PERFX_LIVE_SYNTHESIZE_H

#include "util/event/record.h"
#include "util/live/opts.h"
#include "util/live/sink.h"

struct synthesizer {
	struct record_sink *sink;
	const struct live_event *first; /* readers take these records for its */
	struct buf record;
};

void synthesize__comm(struct synthesizer *synthesizer, pid_t pid, pid_t tid, const char *name);
/* For the kernel or a module, which has the @name of its build-id in the header. */
void synthesize__kernel_mmap(struct synthesizer *synthesizer, const char *name,
			     const struct mmap_record *map);
void synthesize__bpf_program(struct synthesizer *synthesizer, u64 address, u32 size,
			     const char *name);
void synthesize__lost_samples(struct synthesizer *synthesizer, const struct live_event *event,
			      const struct counter *counter, u64 count);

/* The path of every cgroup. */
void synthesize__cgroups(struct synthesizer *synthesizer);
/* The names of @target's threads, and their processes' code or, with @data_maps, all maps. */
void synthesize__threads(struct synthesizer *synthesizer, const struct live_target *target,
			 bool data_maps);

#endif
