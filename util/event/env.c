// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/env.h"

#include <elf.h>
#include <fnmatch.h>
#include <traceevent/event-parse.h>

u16 env__elf_machine(const struct env *env)
{
	/* As uname -m prints them, and as Android's recorders do. */
	static const struct {
		const char *pattern;
		u16 machine;
	} names[] = {
		{ "x86_64", EM_X86_64 },    { "i?86", EM_386 },	     { "x86", EM_386 },
		{ "aarch64*", EM_AARCH64 }, { "arm64", EM_AARCH64 }, { "arm*", EM_ARM },
		{ "s390*", EM_S390 },	    { "ppc64*", EM_PPC64 },  { "ppc", EM_PPC },
		{ "riscv*", EM_RISCV },	    { "mips*", EM_MIPS },
	};

	for (size_t i = 0; env->arch && i < ARRAY_SIZE(names); i++)
		if (!fnmatch(names[i].pattern, env->arch, 0))
			return names[i].machine;
	return EM_NONE;
}

void env__exit(struct env *env)
{
	unpacked_archive__delete(env->unpacked);
	if (env->tep)
		tep_free(env->tep);
	vec__exit(&env->command_line);
	vec__exit(&env->build_ids);
	vec__exit(&env->content_ids);
	vec__exit(&env->pmus);
	vec__exit(&env->sockets);
	vec__exit(&env->dies);
	vec__exit(&env->cores);
	vec__exit(&env->nodes);
	buf__exit(&env->piped_kernel_symbols);
	arena__exit(&env->arena);
}
