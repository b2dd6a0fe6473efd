// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/target.h"

#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>

#include "util/base/cpu-list.h"
#include "util/base/sysfs.h"
#include "util/base/text.h"

/* Returns -1 if there is no such thread. */
static pid_t get_tgid(pid_t tid)
{
	char *status = sysfs__read("/proc/%d/status", tid);
	const char *found = status ? strstr(status, "\nTgid:") : NULL;
	pid_t pid = found ? atoi(strchr(found, ':') + 1) : -1;

	free(status);
	return pid;
}

void target__add_process(struct live_target *target, pid_t pid)
{
	struct list paths __cleanup(list__exit) = {};

	if (pid < 0)
		sysfs__glob(&paths, "/proc/[0-9]*/task/[0-9]*");
	else
		sysfs__glob(&paths, "/proc/%d/task/[0-9]*", pid);
	vec__for_each(path, &paths)
		vec__push(&target->threads, (struct target_thread){ atoi(*path + strlen("/proc/")),
								    atoi(text__basename(*path)) });
}

static int add_threads(struct live_target *target, const struct list *ids, bool all_threads,
		       struct diag *diag)
{
	const char *kind = all_threads ? "process" : "thread";

	vec__for_each(text, ids) {
		pid_t pid;
		u64 id;

		if (!text__to_u64(*text, &id) || !id || id > INT_MAX)
			return diag__usage(diag, "bad %s id '%s'", kind, *text);
		pid = get_tgid(id);
		if (pid < 0)
			return diag__error(diag, -ESRCH, "there is no %s %s", kind, *text);
		if (all_threads)
			vec__push(&target->processes, pid);
		else
			vec__push(&target->threads, (struct target_thread){ pid, id });
	}
	return 0;
}

static int compare_threads(const void *a, const void *b)
{
	const struct target_thread *x = a, *y = b;

	return compare(x->pid, y->pid) ?: compare(x->tid, y->tid);
}

/* A thread that was named twice would be sampled twice. */
static void drop_repeats(struct live_target *target)
{
	size_t nr = 0;

	vec__sort(&target->threads, compare_threads);
	vec__for_each(thread, &target->threads)
		if (!nr || thread->tid != target->threads.at[nr - 1].tid)
			target->threads.at[nr++] = *thread;
	target->threads.nr = nr;
}

size_t target__add_new_threads(struct live_target *target)
{
	size_t nr_before = target->threads.nr;

	vec__for_each(pid, &target->processes)
		target__add_process(target, *pid);
	drop_repeats(target);
	return target->threads.nr - nr_before;
}

struct perf_cpu_map *cpus__read_list(const char *name)
{
	char *list = sysfs__read("/sys/devices/system/cpu/%s", name);
	struct perf_cpu_map *cpus = list ? cpu_list__parse(list) : NULL;

	free(list);
	return cpus;
}

static int select_cpus(struct live_target *target, const char *list, struct diag *diag)
{
	struct perf_cpu cpu;
	int index;

	target->online = cpus__read_list("online");
	target->present = cpus__read_list("present");
	if (!target->online || !target->present)
		return diag__error(diag, -ENOENT, "cannot list the CPUs: is /sys mounted?");
	if (!list)
		return 0;
	target->cpus = cpu_list__parse(list);
	if (!target->cpus)
		return diag__usage(diag, "bad list of CPUs '%s'", list);
	perf_cpu_map__for_each_cpu(cpu, index, target->cpus)
		if (!perf_cpu_map__has(target->online, cpu))
			return diag__error(diag, -ENODEV, "CPU %d is not online", cpu.cpu);
	return 0;
}

int target__init(struct live_target *target, const struct target_opts *opts, pid_t workload,
		 struct diag *diag)
{
	int err = 0;

	*target = (struct live_target){};
	if (opts->pids.nr || opts->tids.nr) {
		if (opts->all_cpus)
			return diag__usage(diag, "-a records every thread, so not with -p or -t");
		target->kind = TARGET_THREADS;
		err = add_threads(target, &opts->pids, true, diag);
		err = err ?: add_threads(target, &opts->tids, false, diag);
		drop_repeats(target);
		target__add_new_threads(target);
	} else if (target_opts__are_set(opts)) {
		target->kind = TARGET_CPUS;
		vec__push(&target->threads, (struct target_thread){ -1, -1 });
	} else {
		vec__push(&target->threads, (struct target_thread){ workload, workload });
	}
	return err ?: select_cpus(target, opts->cpus, diag);
}

void target__exit(struct live_target *target)
{
	vec__exit(&target->threads);
	perf_cpu_map__put(target->cpus);
	perf_cpu_map__put(target->online);
	perf_cpu_map__put(target->present);
	vec__exit(&target->processes);
}

/* The unified hierarchy serves, unless the perf_event controller has an older one of its own. */
char *cgroup__find_root(void)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	char *root = NULL;

	if (!mounts)
		return NULL;
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		if ((!strcmp(mount->mnt_type, "cgroup2") && !root) ||
		    (!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event"))) {
			free(root);
			root = mem__strdup(mount->mnt_dir);
		}
	}
	endmntent(mounts);
	return root;
}

int cgroup__open(const char *name, struct diag *diag)
{
	char *root = cgroup__find_root(), *path;
	int fd;

	if (!root)
		return diag__error(diag, -ENOENT, "cannot open cgroup '%s': none is mounted", name);
	path = mem__printf("%s/%s", root, name);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		fd = diag__cannot(diag, -errno, "open cgroup", path);
	free(path);
	free(root);
	return fd;
}
