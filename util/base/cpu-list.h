/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_BASE_CPU_LIST_H
#define PERFX_BASE_CPU_LIST_H

#include <perf/cpumap.h>

/* Parses a user's list of CPUs, such as "0,2-5". Returns NULL if it is malformed. */
struct perf_cpu_map *cpu_list__parse(const char *text);

#endif
