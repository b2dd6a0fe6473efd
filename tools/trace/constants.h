/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of the constants and flags that system calls take, without their prefixes. */
#ifndef PERFX_TOOLS_TRACE_CONSTANTS_H
#define PERFX_TOOLS_TRACE_CONSTANTS_H

#include "util/base/buf.h"
#include "util/base/slice.h"

struct constant_set;

/* The set for the @parameter of the system call @syscall_name, or NULL. */
const struct constant_set *constant_set__find(const char *syscall_name, struct slice parameter);
/* Appends "RDWR|CLOEXEC", say. What has no name is a number. */
void constant_set__format(const struct constant_set *set, u16 elf_machine, u32 value,
			  struct buf *out);

#endif
