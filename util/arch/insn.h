/* SPDX-License-Identifier: GPL-2.0-only */
/* What an instruction does to control flow, for x86 and AArch64. */
#ifndef PERFX_ARCH_INSN_H
#define PERFX_ARCH_INSN_H

#include "util/base/types.h"

/* The static build lacks it. Test this in an if, and the compiler drops the calls. */
#ifndef HAS_ZYDIS
#define HAS_ZYDIS 1
#endif

enum insn_kind {
	INSN_INVALID,
	INSN_PLAIN,
	INSN_CONDITIONAL,
	INSN_INDIRECT_JUMP,
	INSN_JUMP,
	INSN_CALL,
	INSN_RETURN,
};

struct insn {
	u64 address;
	u64 target; /* of a direct branch or call */
	u8 size;    /* at least 1, even if invalid */
	u8 kind;
	bool is_direct;
};

/* @machine is an EM_* value. */
bool insn__can_decode(u16 machine);
/* Decodes the start of @bytes, which lie at @address. @size must not be 0. */
struct insn insn__decode(u16 machine, const u8 *bytes, size_t size, u64 address);

#endif
