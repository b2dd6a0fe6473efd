// SPDX-License-Identifier: GPL-2.0-only
#include "util/arch/syscalls.h"

#include <elf.h>
#include <string.h>

/* scripts/make-syscall-tables generates it. */
#include <syscall-tables.h>

struct syscall_table {
	const struct syscall *entries;
	size_t count;
};

static struct syscall_table get_table(u16 elf_machine)
{
	switch (elf_machine) {
	case EM_X86_64:
		return (struct syscall_table){ x86_64_syscalls, ARRAY_SIZE(x86_64_syscalls) };
	case EM_386:
		return (struct syscall_table){ i386_syscalls, ARRAY_SIZE(i386_syscalls) };
	case EM_AARCH64:
		return (struct syscall_table){ aarch64_syscalls, ARRAY_SIZE(aarch64_syscalls) };
	case EM_ARM:
		return (struct syscall_table){ arm_syscalls, ARRAY_SIZE(arm_syscalls) };
	default:
		return (struct syscall_table){};
	}
}

size_t syscalls__get_count(u16 elf_machine)
{
	return get_table(elf_machine).count;
}

const struct syscall *syscalls__find(u16 elf_machine, s64 nr)
{
	struct syscall_table table = get_table(elf_machine);

	return (u64)nr < table.count && table.entries[nr].name ? &table.entries[nr] : NULL;
}

const char *syscalls__get_error_name(int error)
{
	/* These are in include/linux/errno.h: tracers see them, but programs never do. */
	switch (error) {
	case 512:
		return "ERESTARTSYS";
	case 513:
		return "ERESTARTNOINTR";
	case 514:
		return "ERESTARTNOHAND";
	case 515:
		return "ENOIOCTLCMD";
	case 516:
		return "ERESTART_RESTARTBLOCK";
	case 524:
		return "ENOTSUPP";
	default:
		return strerrorname_np(error);
	}
}
