/* SPDX-License-Identifier: GPL-2.0-only */
/* The mutable state of a machine, for machine.c and machine-compact.c. */
#ifndef PERFX_SESSION_MACHINE_STATE_H
#define PERFX_SESSION_MACHINE_STATE_H

#include "util/base/heap.h"
#include "util/session/machine.h"

#define NR_RECENT_INSTANCES 256

/*
 * While exec builds the new address space, the thread's saved user registers still point into the
 * old one. So the old maps stay, under the new, until the new program maps something by itself.
 */
enum exec_stage {
	EXEC_DONE,
	EXEC_LOADING,
	EXEC_LOADED, /* the kernel has mapped the vdso, which it does last */
};

struct process {
	s32 pid;
	u32 image;
	const struct maps *maps, *jit_maps;
	const struct map *main_map;
	struct instance *leader;
	enum exec_stage exec_stage;
	bool has_jit_code;
	bool shares_jit_names; /* since fork, with its parent; resolved when it is first sampled */
	u64 fork_time;
	const struct maps *maps_since_exec;
	const void *series, *series_since_exec; /* of those two: see maps__update() */
};

struct instance {
	struct task_instance public;
	s32 tid;
	const char *placeholder; /* its name until it has one */
	u64 generation;		 /* of the machine, when public.now was made */
	u64 exit_time;		 /* 0 until it has exited */
};

/* A jitdump that has yet to be replayed to its end. */
struct replay {
	struct dso *dump;
	struct process *process;
	u32 image; /* of the process, when it announced the dump */
};

struct machine_state {
	struct instance *recent[NR_RECENT_INSTANCES]; /* a cache of @instances, by tid */
	u64 generation; /* grows with every change that a thread could see */
	const struct maps *kernel_maps, *guest_maps;
	u32 nr_images;
	struct hash instances; /* tid to its latest struct instance * */
	struct hash threads;   /* every struct thread, as a key */
	struct hash names;
	struct hash cgroups; /* id to path */
	struct heap replays; /* of struct replay, by the time of its next change */
	u64 newest_exit_time;
	u64 first_generation; /* after the last compaction */
	u64 next_compaction;  /* the generation at which machine__compact() is worth its cost */
	struct arena arena;
};

void machine_state__delete(struct machine_state *state);

#endif
