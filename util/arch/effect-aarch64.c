// SPDX-License-Identifier: GPL-2.0-only
/*
 * The A64 encodings that move pointers or access memory. Register 31 is the stack pointer as a base
 * and in an addition of an immediate, and is zero elsewhere. Any other instruction that is neither
 * a branch nor a store is taken to write the register in its low five bits.
 */
#include "util/arch/effect.h"

#define ZERO_REGISTER 31

static u32 get_bits(u32 word, unsigned int shift, unsigned int width)
{
	return word >> shift & (BIT(width) - 1);
}

static s64 get_signed_bits(u32 word, unsigned int shift, unsigned int width)
{
	return (s64)(get_bits(word, shift, width) ^ BIT(width - 1)) - (s64)BIT(width - 1);
}

static u8 get_register(u32 word, unsigned int shift)
{
	return get_bits(word, shift, 5) == ZERO_REGISTER ? NO_REGISTER : get_bits(word, shift, 5);
}

static void clobber(struct effect *effect, u8 reg)
{
	if (reg != NO_REGISTER)
		effect->clobbers |= BIT(reg);
}

static void set_access(struct effect *effect, u32 word, u32 size, s64 displacement)
{
	effect->memory.base = get_bits(word, 5, 5);
	effect->memory.size = size;
	effect->memory.displacement = displacement;
}

/* Vector registers are not followed. */
static void set_transfer(struct effect *effect, u32 word, bool is_load, u8 second)
{
	bool is_vector = word & BIT(26);
	u8 first = is_vector ? NO_REGISTER : get_register(word, 0);

	second = is_vector ? NO_REGISTER : second;
	effect->kind = is_load ? EFFECT_LOAD : EFFECT_STORE;
	*(is_load ? &effect->target : &effect->source) = first;
	*(is_load ? &effect->second_target : &effect->second_source) = second;
	clobber(effect, effect->target);
	clobber(effect, effect->second_target);
}

/* @mode is 1 if the base changes after the access, and 3 if before. */
static void set_writeback(struct effect *effect, u32 mode)
{
	if (!(mode & 1))
		return;
	effect->stepped = effect->memory.base;
	effect->step = (s16)effect->memory.displacement;
	if (mode == 1)
		effect->memory.displacement = 0;
}

static void decode_single(struct effect *effect, u32 word)
{
	bool is_quad = (word & BIT(26)) && (word & BIT(23));
	bool is_load = word & (word & BIT(26) ? BIT(22) : BIT(22) | BIT(23));
	u32 size = is_quad ? 16 : BIT(get_bits(word, 30, 2));
	u32 mode = get_bits(word, 10, 2);

	if (word & BIT(24)) {
		set_access(effect, word, size, get_bits(word, 10, 12) * (s64)size);
	} else if (!(word & BIT(21))) {
		set_access(effect, word, size, get_signed_bits(word, 12, 9));
		set_writeback(effect, mode);
	} else if (mode == 2) {
		set_access(effect, word, size, 0);
		effect->memory.index = get_register(word, 16);
		effect->memory.scale = word & BIT(12) ? size : 1;
	} else {
		/* An atomic operation, which loads the old value. */
		set_access(effect, word, size, 0);
		is_load = true;
	}
	/* The low bits of a prefetch are no register. */
	if ((word & 0xc4c00000) != 0xc0800000 || (word & 0x01200c00) == 0x00200000)
		set_transfer(effect, word, is_load, NO_REGISTER);
}

static void decode_pair(struct effect *effect, u32 word)
{
	u32 size = word & BIT(26) ? 4 << get_bits(word, 30, 2) : 4 << get_bits(word, 31, 1);

	set_access(effect, word, size, get_signed_bits(word, 15, 7) * size);
	set_writeback(effect, get_bits(word, 23, 2));
	set_transfer(effect, word, word & BIT(22), get_register(word, 10));
	/* Prologues and epilogues save the callee-saved registers, from x19 up, in pairs. */
	effect->is_stack_operation = effect->memory.base == 31 && get_bits(word, 0, 5) >= 19;
}

/* Exclusive and ordered accesses, and compare-and-swap. */
static void decode_ordered(struct effect *effect, u32 word)
{
	bool has_second = word & BIT(21);

	set_access(effect, word, BIT(get_bits(word, 30, 2)), 0);
	if (!has_second)
		set_transfer(effect, word, word & BIT(22), NO_REGISTER);
	clobber(effect, get_register(word, 16));
	if (has_second && !(word & BIT(23))) {
		clobber(effect, get_register(word, 0));
		clobber(effect, get_register(word, 10));
	}
}

static void decode_memory(struct effect *effect, u32 word)
{
	if ((word & 0x3a000000) == 0x38000000) {
		decode_single(effect, word);
	} else if ((word & 0x3a000000) == 0x28000000) {
		decode_pair(effect, word);
	} else if ((word & 0x3f000000) == 0x08000000) {
		decode_ordered(effect, word);
	} else {
		clobber(effect, get_register(word, 0));
		/* A vector structure may step its base. */
		if ((word & 0xbe800000) == 0x0c800000)
			clobber(effect, get_bits(word, 5, 5));
	}
}

static void decode_arithmetic(struct effect *effect, u32 word)
{
	effect->target = get_register(word, 0);
	effect->source = get_register(word, 5);
	effect->second_source = get_register(word, 16);
	if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
		u64 offset = (u64)get_signed_bits(word, 5, 19) << 2 | get_bits(word, 29, 2);

		effect->kind = EFFECT_CONSTANT;
		effect->immediate =
			(s64)(word & BIT(31) ? (effect->insn.address & ~0xfffULL) + (offset << 12) :
					       effect->insn.address + offset);
	} else if ((word & 0xbf800000) == 0x91000000) { /* add or sub of an immediate */
		effect->kind = EFFECT_MOVE;
		effect->target = get_bits(word, 0, 5);
		effect->source = get_bits(word, 5, 5);
		effect->immediate = (s64)get_bits(word, 10, 12) << (word & BIT(22) ? 12 : 0);
		effect->immediate *= word & BIT(30) ? -1 : 1;
	} else if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
		effect->kind = EFFECT_MOVE;
		effect->source = effect->second_source;
	} else if ((word & 0x7fffffe0) == 0x52800000) { /* mov of 0 */
		effect->kind = EFFECT_CONSTANT;
	} else if ((word & 0xff000000) == 0x8b000000) { /* add of a register */
		effect->kind = EFFECT_ADD;
		/* A shifted or extended register is an index. */
		if (word & 0x00e0fc00)
			effect->second_source = NO_REGISTER;
	} else if ((word & 0xffe00c00) == 0x9a800000) { /* csel */
		effect->kind = EFFECT_SELECT;
	}
	clobber(effect, effect->target);
}

void effect__decode_aarch64(struct effect *effect, u32 word)
{
	bool is_branch_or_system = (word & 0x1c000000) == 0x14000000;
	bool is_vector = (word & 0x0e000000) == 0x0e000000;
	/* fmov, the conversions to integers, umov and smov. */
	bool leaves_vector = (word & 0x5f20fc00) == 0x1e200000 || (word & 0xbfe0ec00) == 0x0e002c00;

	if ((word & 0x0a000000) == 0x08000000)
		decode_memory(effect, word);
	else if ((word & 0xfff00000) == 0xd5300000 || leaves_vector) /* mrs */
		clobber(effect, get_register(word, 0));
	else if (!is_branch_or_system && !is_vector && (word & 0x1fe00000) != 0x1a400000) /* ccmp */
		decode_arithmetic(effect, word);
}
