// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/open-error.h"

#include <linux/capability.h>
#include <sys/stat.h>
#include <time.h>

#include "util/base/sysfs.h"
#include "util/live/counters.h"

#define INITIAL_USER_NAMESPACE_INODE 0xeffffffd /* PROC_USER_INIT_INO */

int read_paranoid_level(void)
{
	return sysfs__read_number(2, "/proc/sys/kernel/perf_event_paranoid");
}

/*
 * Returns true if the paranoid level does not apply. A container's own capabilities do not count.
 */
static bool has_perfmon_capability(void)
{
	char *status = sysfs__read("/proc/self/status");
	const char *line = status ? strstr(status, "\nCapEff:") : NULL;
	u64 effective = line ? strtoull(strchr(line, ':') + 1, NULL, 16) : 0;
	struct stat namespace;

	free(status);
	return (effective & (BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN))) &&
	       (stat("/proc/self/ns/user", &namespace) ||
		namespace.st_ino == INITIAL_USER_NAMESPACE_INODE);
}

/* Returns the highest paranoid level that allows @event, and names the operation that needs it. */
static int get_required_level(const struct live_event *event, enum target_kind target,
			      const char **operation)
{
	const struct perf_event_attr *attr = &event->attr;

	if (event->is_counting && (target == TARGET_CPUS || live_event__is_uncore(event))) {
		*operation = "counting on whole CPUs";
		return 0;
	}
	if (event->is_counting) {
		*operation = attr->exclude_kernel ? "counting" : "counting in the kernel";
		return attr->exclude_kernel ? 2 : 1;
	}
	if (event->tracepoint) {
		*operation = "reading tracepoints";
		return -1;
	}
	if (target == TARGET_CPUS) {
		*operation = "recording whole CPUs";
		return 0;
	}
	if (!attr->exclude_kernel ||
	    (attr->branch_sample_type & (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV))) {
		*operation = "sampling the kernel";
		return 1;
	}
	*operation = "recording";
	return 2;
}

static void print_permission_hint(const struct live_event *event, enum target_kind target,
				  struct diag *diag)
{
	bool is_privileged = has_perfmon_capability();
	const char *operation;
	int level = read_paranoid_level(), required = get_required_level(event, target, &operation);

	if (!is_privileged && level > required)
		diag__hint(diag,
			   PARANOID_SYSCTL
			   " is %d, which forbids %s without CAP_PERFMON: use sudo, "
			   "or 'sysctl " PARANOID_SYSCTL "=%d'",
			   level, operation, required);
	else if (attr__probe((struct perf_event_attr){}))
		diag__hint(diag, "a container's seccomp filter or a security module forbids "
				 "perf_event_open");
	else if (!is_privileged && target == TARGET_THREADS)
		diag__hint(diag, "a process that you may not trace needs sudo or CAP_PERFMON");
	else if (event->tracepoint)
		diag__hint(diag, "the kernel lets nobody sample this tracepoint: leave it out");
	else
		diag__hint(diag, "the PMU's driver, a security module or kernel lockdown forbids "
				 "this event");
}

static bool needs_pmu(const struct live_event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE && !event->tracepoint;
}

/* Only software events may use a clock that cannot be read in an NMI. */
static bool has_unusable_clock(const struct perf_event_attr *attr)
{
	return attr->use_clockid && attr->clockid != CLOCK_MONOTONIC &&
	       attr->clockid != CLOCK_MONOTONIC_RAW && attr->type != PERF_TYPE_SOFTWARE;
}

/* For an event that the PMU or the kernel does not support as it is configured. */
static void print_configuration_hint(const struct live_event *event, int err, struct diag *diag)
{
	const struct perf_event_attr *attr = &event->attr;

	if (err == -EINVAL && has_unusable_clock(attr))
		diag__hint(diag, "only software events such as cpu-clock can use this clock: use "
				 "'-k mono' or '-k raw'");
	else if (attr->branch_sample_type)
		diag__hint(diag,
			   "branch stacks need a hardware event and a PMU that records "
			   "branches, which most virtual machines lack; a timer cannot stand in, "
			   "though 'perfx lbr' makes an estimate of a plain recording");
	else if (attr->precise_ip && !event->needs_max_precision && err != -ENOENT)
		diag__hint(diag,
			   "the PMU may not offer this precision: :P takes the most there is");
	else if (event->leader != event && err == -EINVAL)
		diag__hint(diag, "the group may not fit the PMU: try {...}:W");
	else if (needs_pmu(event))
		diag__hint(diag, "cpu-clock, page-faults and tracepoints need no PMU");
}

static bool is_unsupported_error(int err)
{
	return err == -ENOENT || err == -ENODEV || err == -ENXIO || err == -EOPNOTSUPP;
}

bool live_event__is_unsupported_error(const struct live_event *event, int err)
{
	u32 type = event->attr.type;

	/* x86 gives EINVAL for a generic event that makes no sense, such as a write to the iTLB. */
	if (err == -EINVAL && event->leader == event && !event->attr.precise_ip)
		return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
	return needs_pmu(event) && is_unsupported_error(err);
}

int live_event__report_open_error(const struct live_event *event, int err, enum target_kind target,
				  struct diag *diag)
{
	bool is_unsupported = is_unsupported_error(err);

	if (err == -ENOENT && event->cgroup && !needs_pmu(event)) {
		diag__error(diag, err, "cannot record cgroup '%s': it has no perf_event controller",
			    event->cgroup);
		diag__hint(diag,
			   "a new cgroup2 mount gets it once cgroup.subtree_control is changed");
		return err;
	}

	diag__error(diag, err, "cannot open event '%s': %s", event->name,
		    is_unsupported ? "this machine does not support it" : strerror(-err));
	if (err == -EACCES || err == -EPERM)
		print_permission_hint(event, target, diag);
	else if (err == -ENOSYS)
		diag__hint(diag, "the kernel was built without CONFIG_PERF_EVENTS");
	else if (err == -EMFILE)
		diag__hint(diag, "each event needs a descriptor for each CPU and thread: raise "
				 "'ulimit -Hn'");
	else if (err == -EOVERFLOW)
		diag__hint(diag, "kernel.perf_event_max_stack allows fewer frames");
	else if (err == -ENODATA)
		diag__hint(diag,
			   "on this CPU, mem-loads with -d must be in a group whose leader is "
			   "mem-loads-aux");
	else if (is_unsupported || err == -EINVAL)
		print_configuration_hint(event, err, diag);
	return err;
}
