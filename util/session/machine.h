/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of one recorded machine, as the sequencer replays its records in time order. */
#ifndef PERFX_SESSION_MACHINE_H
#define PERFX_SESSION_MACHINE_H

#include "util/event/sample.h"
#include "util/input/input.h"
#include "util/session/losses.h"
#include "util/symbol/dso.h"

/* One lifetime of a thread id. The sequencer changes it: read it only after the run. */
struct task_instance {
	const char *first_comm;
	const char *last_comm;
	struct process *process;
	const struct thread *now;
};

/* A thread as of one moment: immutable, and the same pointer for as long as nothing changes. */
struct thread {
	const char *comm;	  /* ":TID" until it has a name */
	const char *process_comm; /* the main thread's */
	const struct maps *maps;
	const struct maps
		*jit_maps; /* from jitdumps: a layer above the anonymous memory of @maps */
	const struct maps *kernel_maps;
	const struct maps *guest_maps; /* the kernel of a guest */
	struct digest spaces;	       /* stands for those four */
	const struct map *main_map;    /* the program's first executable mapping, or NULL */
	const struct task_instance *instance;
	struct machine *machine;
	s32 pid, tid;
	u32 image; /* numbers each program run, across the machine: fork and exec make a new one */
	u32 has_comm;
};

/* For aggregates, after the run: a thread's first COMM also names its earlier samples. */
static inline const char *thread__final_comm(const struct thread *thread)
{
	return thread->has_comm ? thread->comm : thread->instance->first_comm ?: thread->comm;
}

/* Likewise for its main thread. If that never had a name, as in text, the thread's own serves. */
const char *thread__final_process_comm(const struct thread *thread);

/* Whether its program is a 32-bit one. False if that is unknown. */
bool thread__is_32_bit(const struct thread *thread);

/* The address space that @cpumode selects. */
static inline const struct maps *thread__maps(const struct thread *thread, u8 cpumode)
{
	return cpumode == PERF_RECORD_MISC_USER		? thread->maps :
	       cpumode == PERF_RECORD_MISC_KERNEL	? thread->kernel_maps :
	       cpumode == PERF_RECORD_MISC_GUEST_KERNEL ? thread->guest_maps :
							  NULL;
}

/* The code that a jitdump puts at @address, or else the map @under it, which may be NULL. */
const struct map *thread__find_jit_map(const struct thread *thread, const struct map *under,
				       u64 address);

static inline const struct map *thread__find_map(const struct thread *thread, u8 cpumode,
						 u64 address)
{
	const struct map *map = maps__find(thread__maps(thread, cpumode), address);

	if (unlikely(thread->jit_maps) && cpumode == PERF_RECORD_MISC_USER)
		return thread__find_jit_map(thread, map, address);
	return map;
}

/* For an address that comes with no mode, such as one end of a branch. */
u8 thread__guess_cpumode(const struct thread *thread, u64 address);

struct machine {
	struct input input;
	struct dsos *dsos;
	struct auxtrace *auxtrace; /* NULL unless hardware trace is decoded */
	u32 index;		   /* among the session's inputs */

	/* Complete once the input has been read. */
	bool was_read;
	u64 nr_samples, nr_kept;   /* before and after filters */
	u64 first_time, last_time; /* of samples */
	struct losses losses;
	u64 out_of_order;
	u64 unfinished_chains; /* deferred ones whose user frames never came */

	u64 next_jit_time; /* when a jitdump next changes some code */
	struct machine_state *state;
};

void machine__init(struct machine *machine);
void machine__exit(struct machine *machine);

/* For the sequencer, and after the run. */
void machine__apply(struct machine *machine, const struct record *record);
/* Brings the code of JITs up to @time. */
void machine__replay_jitdumps(struct machine *machine, u64 time);
/* Before the first record: a guest's kernel that the user named has no record of its own. */
void machine__map_guest(struct machine *machine);
const struct thread *machine__thread(struct machine *machine, s32 pid, s32 tid);
/*
 * Whether the known threads show that @pid is really the thread id, and @tid that of its process.
 */
bool machine__are_ids_swapped(struct machine *machine, s32 pid, s32 tid);
/*
 * If enough has changed since the last time, frees the exited threads and the old maps, and returns
 * true. Every pointer to a thread, a name or a map of @machine is then invalid.
 */
bool machine__compact(struct machine *machine);
/* The changes since then, or 0 until another compaction is worth its cost. */
u64 machine__count_changes(const struct machine *machine);
const char *machine__cgroup_path(const struct machine *machine, u64 id);

/* For an address that comes with no mode, on a 64-bit CPU. */
static inline const struct maps *thread__maps_around(const struct thread *thread, u64 address)
{
	return address__is_kernel(address) ? thread->kernel_maps : thread->maps;
}

/* A find_function_fn, for printing tracepoints. */
const char *sample__find_kernel_function(const struct sample *sample, u64 *address);

#endif
