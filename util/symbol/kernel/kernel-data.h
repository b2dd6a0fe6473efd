/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's variables that lie outside all of its maps: those of each CPU, and of modules. */
#ifndef PERFX_SYMBOL_KERNEL_KERNEL_DATA_H
#define PERFX_SYMBOL_KERNEL_KERNEL_DATA_H

#include "util/symbol/data-symbol.h"
#include "util/symbol/kernel/kernel.h"

/* A kallsyms that perfx records has a module of this name, with a symbol "cpuN" at each area. */
#define PER_CPU_MODULE "[per-cpu]"

/*
 * Appends that module to the running kernel's @kallsyms. The arguments are the addresses of the
 * symbols __per_cpu_offset and __per_cpu_start. It adds nothing unless /proc/kcore can be read.
 */
void kallsyms__append_per_cpu_areas(struct buf *kallsyms, u64 offsets_address, u64 section_start);

/* @core is the kernel's own dso. */
bool kernel__find_unmapped_variable(struct dso *core, u64 address, struct data_symbol *found);

#endif
