/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A rule says how to get a caller's registers from its callee's, at one address.
 *
 * It first computes the canonical frame address (CFA), which is the stack pointer as it was before
 * the call. Each register that the callee saved is then usually at a fixed distance from that, and
 * one of them is the return address. Registers that it does not list keep their values.
 */
#ifndef PERFX_UNWIND_RULE_H
#define PERFX_UNWIND_RULE_H

#include "util/base/types.h"

/* By DWARF number: AArch64's x0 to x30, sp and pc. */
#define UNWIND_NR_REGISTERS 33
/* The words in an SVE vector, which size a frame that holds some. perf has the same number. */
#define UNWIND_VG 46

/* Why a stack ends. */
enum unwind_end {
	UNWIND_OK, /* at the outermost frame; from a single step, that it was made */
	UNWIND_SHORT_COPY,
	UNWIND_NO_COPY,
	UNWIND_NO_RULES,
	UNWIND_NO_FILE,
	UNWIND_BAD_FRAME,
	UNWIND_RETURN_PROBE,
	UNWIND_UNSUPPORTED,
	UNWIND_NR_ENDS,
};

/* One frame's registers, and the copy of the stack that the sample holds. */
struct unwind_state {
	u64 registers[UNWIND_NR_REGISTERS];
	u64 known;	     /* a bit for each register */
	u64 vector_granules; /* AArch64's VG, which is the same in every frame; 0 if unknown */
	const u8 *stack;
	u64 stack_address;
	u64 stack_size;
	u8 *usage; /* a bitmap that notes what is read of @stack, or NULL: see stack-usage.h */
	bool swap;
};

/* What the sum of the CFA and @offset, or else the result of @expression, means. */
enum saved_kind : u8 {
	SAVED_IN_MEMORY,   /* the address of the register's value */
	SAVED_AS_VALUE,	   /* the value itself */
	SAVED_IN_REGISTER, /* nothing: @offset is the number of the register with the value */
	SAVED_UNDEFINED,   /* nothing: the value is lost. No finished rule lists such a register. */
};

/* An expression is a DWARF block, a size and then operations, that lies within its section. */
struct saved_register {
	u8 number;
	enum saved_kind kind;
	s32 offset;
	const u8 *expression; /* may be NULL */
};

struct rule {
	bool is_outermost;
	bool is_signal_frame; /* the "caller" was interrupted, and made no call */
	bool loses_sp;	      /* the CFA is not the caller's stack pointer */
	u8 return_register;
	u8 cfa_register;
	u8 nr_saved;
	s32 cfa_offset;
	const u8 *cfa_expression; /* in place of the two above, or NULL */
	const struct saved_register *saved;
};

/* These return UNWIND_OK, or what is wrong. */
enum unwind_end unwind_state__register(const struct unwind_state *state, u64 number, u64 *value);
enum unwind_end unwind_state__read(const struct unwind_state *state, u64 address, u64 *value);

/* The evaluation starts with *@cfa on its stack, unless @cfa is NULL. */
enum unwind_end expression__evaluate(const u8 *expression, const struct unwind_state *state,
				     const u64 *cfa, u64 *value);

struct unwind_arch;

/* Turns @state into that of the caller, with the return address as its pc. */
enum unwind_end rule__step(const struct rule *rule, const struct unwind_arch *arch,
			   struct unwind_state *state);

#endif
