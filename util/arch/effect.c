// SPDX-License-Identifier: GPL-2.0-only
#include "util/arch/effect.h"

#include <elf.h>

#include "util/base/cursor.h"

/* A call may change rax, rdx, rcx, rsi, rdi and r8 to r11; or x0 to x18, and x30. */
#define X86_CALL_CLOBBERS     0x0f37
#define AARCH64_CALL_CLOBBERS 0x4007ffff

bool effect__can_decode(u16 machine)
{
	return machine != EM_386 && insn__can_decode(machine);
}

struct effect effect__decode(u16 machine, const u8 *bytes, size_t size, u64 address)
{
	struct effect effect = {
		.insn = insn__decode(machine, bytes, size, address),
		.memory = { .base = NO_REGISTER, .index = NO_REGISTER },
		.target = NO_REGISTER,
		.second_target = NO_REGISTER,
		.source = NO_REGISTER,
		.second_source = NO_REGISTER,
		.stepped = NO_REGISTER,
	};

	if (effect.insn.kind == INSN_INVALID)
		effect.clobbers = UINT32_MAX;
	else if (machine == EM_AARCH64)
		effect__decode_aarch64(&effect, load_u32(bytes, HOST_IS_BIG_ENDIAN));
	else
		effect__decode_x86(&effect, bytes, size);
	if (effect.insn.kind == INSN_CALL)
		effect.clobbers = machine == EM_AARCH64 ? AARCH64_CALL_CLOBBERS : X86_CALL_CLOBBERS;
	return effect;
}
