/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What an instruction does to general registers and to memory, for x86-64 and AArch64, in as much
 * detail as it takes to follow a pointer. Registers have DWARF's numbers.
 */
#ifndef PERFX_ARCH_EFFECT_H
#define PERFX_ARCH_EFFECT_H

#include "util/arch/insn.h"

#define NR_GENERAL_REGISTERS 32
#define RETURN_REGISTER	     0 /* rax or x0 */
#define NO_REGISTER	     0xff

enum effect_kind : u8 {
	EFFECT_OTHER,
	EFFECT_CONSTANT,   /* target = immediate */
	EFFECT_MOVE,	   /* target = source + immediate */
	EFFECT_SELECT,	   /* target = source or second_source */
	EFFECT_ADD,	   /* target = source + second_source */
	EFFECT_ADD_MEMORY, /* target += *memory */
	EFFECT_ADDRESS,	   /* target = the address of memory, which is not accessed */
	EFFECT_LOAD,	   /* target = *memory, and second_target = the next word */
	EFFECT_STORE,	   /* *memory = source, and the next word = second_source */
};

/* The address base + index * scale + displacement. One relative to the pc is made absolute. */
struct memory_operand {
	s64 displacement;
	u8 base, index; /* or NO_REGISTER */
	u8 scale;
	u8 size;	    /* of the access; 0 if there is none */
	bool is_per_cpu;    /* relative to x86's gs */
	bool is_per_thread; /* relative to x86's fs */
};

struct effect {
	struct insn insn;
	struct memory_operand memory;
	s64 immediate;
	u32 clobbers; /* a bit for each register that it writes, but for @stepped */
	enum effect_kind kind;
	u8 target, second_target, source, second_source; /* or NO_REGISTER */
	/* It adds @step to this register, as a push does to the stack pointer. Or NO_REGISTER. */
	u8 stepped;
	s16 step;
	bool is_stack_operation; /* a push, a pop or a return */
	bool is_fusible; /* x86 arithmetic that may execute as one with the next instruction */
};

/* @machine is an EM_* value. */
bool effect__can_decode(u16 machine);
/* Decodes the start of @bytes, which lie at @address. @size must not be 0. */
struct effect effect__decode(u16 machine, const u8 *bytes, size_t size, u64 address);

/* For that function. They get @effect with no operands, and with its @insn set. */
void effect__decode_x86(struct effect *effect, const u8 *bytes, size_t size);
void effect__decode_aarch64(struct effect *effect, u32 word);

#endif
