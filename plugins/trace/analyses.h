/* SPDX-License-Identifier: GPL-2.0-only */
/* The plugins that say where the time went. They are linked in. */
#ifndef PERFX_PLUGINS_TRACE_ANALYSES_H
#define PERFX_PLUGINS_TRACE_ANALYSES_H

#include <perfx/plugin.h>

extern const struct perfx_plugin sched_plugin, block_plugin, irq_plugin, lock_plugin;
extern const struct perfx_plugin timeline_plugin;

/* The name that perf lock gives to a lock with the kernel's LCB_F_* @flags. */
const char *lock__get_type_name(uint32_t flags);
/* Whether a kernel function belongs to the code that takes locks, or that traces them. */
bool lock__is_locking_function(const char *function);

#endif
