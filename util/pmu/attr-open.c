// SPDX-License-Identifier: GPL-2.0-only
#include "util/pmu/attr-open.h"

#include <sys/syscall.h>
#include <unistd.h>

int attr__open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, group_fd,
			 flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

void attr__make_idle(struct perf_event_attr *attr)
{
	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_DUMMY;
	attr->disabled = attr->exclude_kernel = attr->exclude_hv = 1;
}

int attr__probe(struct perf_event_attr attr)
{
	const struct perf_event_attr requested = attr;
	int fd;

	attr__make_idle(&attr);
	if (requested.config) {
		attr.type = requested.type;
		attr.config = requested.config;
	}
	fd = attr__open(&attr, 0, -1, -1, 0);
	return fd < 0 ? fd : close(fd);
}
