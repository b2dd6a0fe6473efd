/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The PMUs that the kernel describes under /sys/bus/event_source/devices. Each has a type, terms
 * that name bits of an attr (format/umask holds "config:8-15"), and events that are lists of such
 * terms (events/mem-loads holds "event=0xcd,umask=0x1").
 */
#ifndef PERFX_PMU_PMU_H
#define PERFX_PMU_PMU_H

#include <perf/cpumap.h>

#include "util/base/vec.h"
#include "util/event/abi.h"

struct pmu {
	char *path;
	const char *name;
	u32 type;
	bool is_core;
	bool is_offline;	   /* none of its CPUs is online */
	bool is_trace;		   /* it writes a hardware trace, not samples */
	struct perf_cpu_map *cpus; /* where its events may be opened; NULL for anywhere */
};

struct pmus {
	VEC(struct pmu) all;
	size_t nr_cores; /* more than 1 on a machine with several kinds of CPU */
};

/* @sysfs is where that file system is mounted. */
void pmus__scan(struct pmus *pmus, const char *sysfs);
void pmus__exit(struct pmus *pmus);
const struct pmu *pmus__find(const struct pmus *pmus, const char *name);
const struct pmu *pmus__find_type(const struct pmus *pmus, u32 type);
/* Whether one of the core PMUs lists @cpu. */
bool pmus__have_cpu(const struct pmus *pmus, struct perf_cpu cpu);

/* Whether @name is that of @pmu without its number, as "uncore_imc" or "imc" for uncore_imc_0. */
bool pmu__is_instance_of(const struct pmu *pmu, const char *name);

/* Whether @name is that of a hardware-trace PMU, which this machine need not have. */
bool pmu_name__is_trace(const char *name);

bool pmu__has_event(const struct pmu *pmu, const char *name);
/* Returns the terms that the event @name stands for, to be freed, or NULL. */
char *pmu__event_terms(const struct pmu *pmu, const char *name);
/*
 * Puts @value in the bits that @term names. Returns -ENOENT or -ERANGE if it cannot.
 * With a NULL @pmu, only the whole words "config" to "config3" are known.
 */
int pmu__set_term(const struct pmu *pmu, const char *term, u64 value, struct perf_event_attr *attr);

#endif
