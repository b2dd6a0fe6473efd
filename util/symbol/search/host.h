/* SPDX-License-Identifier: GPL-2.0-only */
/* Facts about the machine that perfx runs on. */
#ifndef PERFX_SYMBOL_SEARCH_HOST_H
#define PERFX_SYMBOL_SEARCH_HOST_H

#include "util/elf/binary.h"
#include "util/event/env.h"

/* Whether the recording's host name, if it has one, is that of this machine. */
bool host__has_name_of(const struct env *env);
/* Whether the recording has our host name, and our kernel's release. */
bool host__has_release_of(const struct env *env);

/* When @clock was 0, on the wall clock. */
u64 host__start_of_ns(clockid_t clock);
bool host__booted_before(const struct env *env);

/* When the process that now has @pid started, on the wall clock; 0 if there is none. */
u64 host__get_process_start_ns(s32 pid);
/* The pid that a process has in its own namespace. */
s32 host__inner_pid(s32 pid);
/* The user who owns the files that a process creates, or -1 if there is no such process. */
uid_t host__get_process_owner(s32 pid);
/* Whether the path of a process's program starts with these @length bytes. */
bool host__is_program_of(s32 pid, const char *path, size_t length);

/* These are of size 0 if the kernel does not tell. @module is a name without brackets. */
struct build_id host__kernel_build_id(void);
struct build_id host__module_build_id(const char *module);

/* A copy of our own vdso. */
int host__open_vdso(struct binary **binary);

/* perf's build-id cache, to be freed; NULL if there is no home directory. */
char *host__build_id_cache(void);

#endif
