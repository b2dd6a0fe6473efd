/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A parsed copy of the running kernel's own symbols, in the user's cache directory.
 *
 * The kernel takes 40 ms or more to print /proc/kallsyms, which is most of the time of a small
 * report. Its own symbols, unlike those of modules, cannot change until it reboots.
 * The list at @list_path is that file, or its copy in perf's cache, which has an index of its own.
 */
#ifndef PERFX_SYMBOL_KERNEL_KALLSYMS_INDEX_H
#define PERFX_SYMBOL_KERNEL_KALLSYMS_INDEX_H

#include "util/symbol/kernel/kallsyms.h"

#define RUNNING_KALLSYMS_PATH "/proc/kallsyms"

/* Fills the core part of a zeroed @kallsyms. Returns false unless the index is valid now. */
bool kallsyms_index__load(const char *list_path, struct kallsyms *kallsyms);
/* Stores the core part of the running kernel's @kallsyms. A failure only leaves no index. */
void kallsyms_index__store(const char *list_path, const struct kallsyms *kallsyms);

#endif
