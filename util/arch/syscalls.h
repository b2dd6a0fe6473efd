/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * System calls by number, for x86-64 and AArch64, and for the 32-bit programs that
 * those run. @elf_machine is an EM_* value. The tables are those of the Linux source that perfx was
 * built with, so a newer kernel may have numbers that they lack.
 */
#ifndef PERFX_ARCH_SYSCALLS_H
#define PERFX_ARCH_SYSCALLS_H

#include <elf.h>

#include "util/base/types.h"

#define SYSCALL_MAX_ARGS 6

struct syscall {
	const char *name;
	/* As in "unsigned int fd,char * buf", without `const`. NULL if they are unknown. */
	const char *parameters;
};

/* One more than the highest number, or 0 if there is no table for @elf_machine. */
size_t syscalls__get_count(u16 elf_machine);
/* Returns NULL if no system call has the number @nr. */
const struct syscall *syscalls__find(u16 elf_machine, s64 nr);
/* Returns "ENOENT" for 2, and also knows the kernel's ERESTART* codes. NULL if it is unknown. */
const char *syscalls__get_error_name(int error);

/* The 32-bit architecture whose programs @elf_machine runs too, or else @elf_machine. */
static inline u16 syscalls__get_compat_machine(u16 elf_machine)
{
	return elf_machine == EM_X86_64 ? EM_386 : elf_machine == EM_AARCH64 ? EM_ARM : elf_machine;
}

/* Whether @result, which a system call returned, is a negative errno. */
static inline bool syscalls__is_error(s64 result)
{
	return result < 0 && result >= -4095;
}

#endif
