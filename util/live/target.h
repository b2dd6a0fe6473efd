/* SPDX-License-Identifier: GPL-2.0-only */
/* What is recorded: some threads or all of them, on some CPUs or all of them. */
#ifndef PERFX_LIVE_TARGET_H
#define PERFX_LIVE_TARGET_H

#include <perf/cpumap.h>
#include <sys/types.h>

#include "util/base/diag.h"
#include "util/base/list.h"

struct target_opts {
	struct list pids, tids;
	const char *cpus;
	bool all_cpus;
};

static inline bool target_opts__are_set(const struct target_opts *opts)
{
	return opts->pids.nr || opts->tids.nr || opts->cpus || opts->all_cpus;
}

enum target_kind {
	TARGET_COMMAND, /* the workload, from its exec on */
	TARGET_THREADS, /* threads that already run */
	TARGET_CPUS,	/* whatever runs on the CPUs */
};

struct target_thread {
	pid_t pid, tid;
};

struct live_target {
	enum target_kind kind;
	VEC(struct target_thread) threads; /* by process; for TARGET_CPUS, one whose tid is -1 */
	VEC(pid_t) processes;	      /* those of -p, whose new threads belong to the target too */
	struct perf_cpu_map *cpus;    /* those of -C, or NULL for all */
	struct perf_cpu_map *online;  /* as of the last check */
	struct perf_cpu_map *present; /* these may come online during the recording */
};

/* @workload is the command's process, or 0. Call target__exit() whatever it returns. */
int target__init(struct live_target *target, const struct target_opts *opts, pid_t workload,
		 struct diag *diag);
void target__exit(struct live_target *target);

/* Lists the threads of @pid, or of every process if that is -1. */
void target__add_process(struct live_target *target, pid_t pid);

/* Adds the threads that the processes of -p have started by now. Returns their number. */
size_t target__add_new_threads(struct live_target *target);

/* Reads the list "online" or "present" of sysfs. Returns NULL if it cannot be read. */
struct perf_cpu_map *cpus__read_list(const char *name);

/* Returns the mount point of the hierarchy that perf events use, to be freed, or NULL. */
char *cgroup__find_root(void);
/* Opens the cgroup @name, which is relative to that root. */
int cgroup__open(const char *name, struct diag *diag);

#endif
