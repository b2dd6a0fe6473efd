// SPDX-License-Identifier: GPL-2.0-only
/*
 * AArch64: a call leaves the return address in the link register, where a leaf function keeps it.
 * Others store it beside the frame pointer, perhaps signed, anywhere in their frame.
 */
#include <elf.h>

#include "util/arch/insn.h"
#include "util/arch/registers.h"
#include "util/base/cursor.h"
#include "util/unwind/arch.h"

enum {
	FP = 29,
	LR,
	SP,
	PC
};

static const struct saved_register frame_record[] = { { LR, .offset = -8 }, { FP, .offset = -16 } };

static const struct rule frame_pointer_rule = {
	.loses_sp = true,
	.cfa_register = FP,
	.cfa_offset = 16,
	.return_register = LR,
	RULE_SAVES(frame_record),
};

static const struct rule link_rule = { .loses_sp = true,
				       .cfa_register = SP,
				       .return_register = LR };
static const struct rule plt_entry_rule = { .cfa_register = SP, .return_register = LR };
static const struct rule plt_header_rule = {
	.cfa_register = SP,
	.cfa_offset = 16,
	.return_register = LR,
};

/*
 * When a handler returns, the stack pointer is at a siginfo and a ucontext. In that are x0 to x30,
 * sp and pc, and then a list of records that starts with the floating-point registers.
 */
#define SIGNAL_REGISTERS (128 + 176 + 8)
#define SIGNAL_RECORDS	 (128 + 176 + 288)
#define FPSIMD_MAGIC	 0x46508001

#define SAVED(nr)   { (nr), .offset = 8 * (nr) }
#define SAVED_4(nr) SAVED(nr), SAVED((nr) + 1), SAVED((nr) + 2), SAVED((nr) + 3)

static const struct saved_register sigcontext[] = {
	SAVED_4(0),  SAVED_4(4),  SAVED_4(8),  SAVED_4(12), SAVED_4(16),
	SAVED_4(20), SAVED_4(24), SAVED_4(28), SAVED(PC),
};

static const struct rule signal_rule = {
	.is_signal_frame = true,
	.cfa_register = SP,
	.cfa_offset = SIGNAL_REGISTERS,
	.return_register = PC,
	RULE_SAVES(sigcontext),
};

#define PLT_HEADER_SIZE	 32
#define PUSH_X16_LR	 0xa9bf7bf0
#define MOV_X8_SIGRETURN 0xd2801168

/* Instructions are little-endian whatever the data is. */
static u32 instruction_at(const u8 *bytes)
{
	return load_u32(bytes, HOST_IS_BIG_ENDIAN);
}

/* No linker writes rules for the PLT. Only its header, for lazy binding, touches the stack. */
static const struct rule *plt_rule(const struct code_at_pc *code)
{
	for (u64 back = 4; code->plt_offset < PLT_HEADER_SIZE && back <= code->plt_offset;
	     back += 4) {
		if (instruction_at(code->bytes - back) == PUSH_X16_LR)
			return &plt_header_rule;
	}
	return &plt_entry_rule;
}

/* The trampoline has no rules, and is in the vdso, which we rarely have for another machine. */
static bool is_signal_trampoline(const struct code_at_pc *code, const struct unwind_state *state)
{
	u64 sp, record;

	if (code->size >= 4 && instruction_at(code->bytes) == MOV_X8_SIGRETURN)
		return true;
	return code->in_vdso && !unwind_state__register(state, SP, &sp) &&
	       !unwind_state__read(state, sp + SIGNAL_RECORDS, &record) &&
	       ((u32)record == FPSIMD_MAGIC || record >> 32 == FPSIMD_MAGIC);
}

static const struct rule *recognize(const struct code_at_pc *code, const struct unwind_state *state)
{
	if (code->in_plt)
		return plt_rule(code);
	return is_signal_trampoline(code, state) ? &signal_rule : NULL;
}

static bool ends_in_call(const u8 *end, size_t size)
{
	return size >= 4 && insn__decode(EM_AARCH64, end - 4, 4, 0).kind == INSN_CALL;
}

const struct unwind_arch unwind_aarch64 = {
	.machine = EM_AARCH64,
	.sp = SP,
	.fp = FP,
	.pc = PC,
	.link = LR,
	.typical_registers = AARCH64_USER_REGS,
	.perf_numbers = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
			  17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
	.address_sizes = (const u8[]){ 52, 48, 47, 42, 39, 36, 0 },
	.recognize = recognize,
	.ends_in_call = ends_in_call,
	.frame_pointer_rule = &frame_pointer_rule,
	.link_rule = &link_rule,
};
