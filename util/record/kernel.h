/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording keeps of the running kernel: its maps, its build-ids and its symbols. */
#ifndef PERFX_RECORD_KERNEL_H
#define PERFX_RECORD_KERNEL_H

#include "util/live/synthesize.h"
#include "util/record/cache.h"
#include "util/record/features.h"
#include "util/symbol/kernel/kallsyms.h"

/* One load of a module. */
struct live_module {
	char *name;  /* as the kernel has it */
	char *label; /* as the recording has it: "[name]", or "[name#2]" for another load */
	u64 start;
	struct build_id build_id;
	bool is_mapped; /* the latest map of its addresses is its own, and has its id */
};

struct live_kernel {
	struct buf symbols;	/* the text of kallsyms; empty if the kernel hides its addresses */
	struct kallsyms parsed; /* the same, until live_kernel__synthesize() */
	struct build_id build_id;
	VEC(struct live_module) modules; /* each that was ever seen */
	s64 nr_uevents;			 /* when they were last checked */
	struct synthesizer *synthesizer;
};

/* A zeroed kernel stands for one that is not sampled: the other functions then do nothing. */
void live_kernel__init(struct live_kernel *kernel, struct synthesizer *synthesizer,
		       struct diag *diag);
/* Adds the symbols by which a reader names the addresses of per-CPU variables. */
void live_kernel__add_per_cpu_areas(struct live_kernel *kernel);
/* Writes the maps of the kernel, its modules and its BPF programs. */
void live_kernel__synthesize(struct live_kernel *kernel);
/* No record tells that a module was loaded, so this looks for new ones, and writes their maps. */
void live_kernel__refresh(struct live_kernel *kernel);
/* Adds the build-id, and the symbols that are known by now. */
void live_kernel__describe(const struct live_kernel *kernel, struct features *features);
/* perf looks for the symbols in the cache. */
void live_kernel__store(const struct live_kernel *kernel, struct cache *cache);
void live_kernel__exit(struct live_kernel *kernel);

#endif
