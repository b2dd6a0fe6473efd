// SPDX-License-Identifier: GPL-2.0-only
/* x86-64: a call pushes the return address, so it lies just below the CFA. */
#include "util/arch/registers.h"
#include "util/unwind/arch.h"

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP
};

static const struct saved_register return_address[] = { { RIP, .offset = -8 } };
static const struct saved_register frame_record[] = { { RIP, .offset = -8 },
						      { RBP, .offset = -16 } };

static const struct rule frame_pointer_rule = {
	.cfa_register = RBP,
	.cfa_offset = 16,
	.return_register = RIP,
	RULE_SAVES(frame_record),
};

#define AFTER_PUSHES(nr)              \
	{ .cfa_register = RSP,        \
	  .cfa_offset = 8 + 8 * (nr), \
	  .return_register = RIP,     \
	  RULE_SAVES(return_address) }

static const struct rule after_pushes[] = { AFTER_PUSHES(0), AFTER_PUSHES(1), AFTER_PUSHES(2) };

/* When a handler returns, the stack pointer is at a ucontext, whose registers start 40 bytes in. */
static const struct saved_register sigcontext[] = {
	{ R8, .offset = 0 },	{ R9, .offset = 8 },	{ R10, .offset = 16 },
	{ R11, .offset = 24 },	{ R12, .offset = 32 },	{ R13, .offset = 40 },
	{ R14, .offset = 48 },	{ R15, .offset = 56 },	{ RDI, .offset = 64 },
	{ RSI, .offset = 72 },	{ RBP, .offset = 80 },	{ RBX, .offset = 88 },
	{ RDX, .offset = 96 },	{ RAX, .offset = 104 }, { RCX, .offset = 112 },
	{ RSP, .offset = 120 }, { RIP, .offset = 128 },
};

static const struct rule signal_rule = {
	.is_signal_frame = true,
	.cfa_register = RSP,
	.cfa_offset = 40,
	.return_register = RIP,
	RULE_SAVES(sigcontext),
};

#define starts_with(code, text) \
	((code)->size >= sizeof(text) - 1 && !memcmp((code)->bytes, text, sizeof(text) - 1))

#define PUSH_INDIRECT	 "\xff\x35"
#define PUSH_R11	 "\x41\x53"
#define JUMP_DIRECT	 "\xe9"
#define PUSH_RBP	 "\x55"
#define MOV_RSP_TO_RBP	 "\x48\x89\xe5"
#define RET		 "\xc3"
#define BND		 "\xf2"
#define ENDBR		 "\xf3\x0f\x1e\xfa"
#define RT_SIGRETURN_RAX "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"
#define RT_SIGRETURN_EAX "\xb8\x0f\0\0\0\x0f\x05"

/*
 * lld and mold write no rules for the PLT. A bound entry only jumps. A lazy one pushes an index and
 * jumps to the header, which pushes once more. In mold's, the header pushes both.
 */
static const struct rule *plt_rule(const struct code_at_pc *code)
{
	struct code_at_pc header = { code->bytes - code->plt_offset,
				     code->size + code->plt_offset };

	if (starts_with(&header, PUSH_INDIRECT) && code->plt_offset < 16)
		return &after_pushes[code->plt_offset ? 2 : 1];
	if (starts_with(&header, ENDBR PUSH_R11) && code->plt_offset < 32)
		return &after_pushes[(code->plt_offset >= 6) + (code->plt_offset >= 12)];
	return &after_pushes[starts_with(code, JUMP_DIRECT) || starts_with(code, BND JUMP_DIRECT)];
}

static const struct rule *recognize(const struct code_at_pc *code, const struct unwind_state *state)
{
	if (code->in_plt)
		return plt_rule(code);
	/* glibc has rules for its trampoline; musl has none. */
	if (starts_with(code, RT_SIGRETURN_RAX) || starts_with(code, RT_SIGRETURN_EAX))
		return &signal_rule;
	if (code->follows_call)
		return NULL;
	/* At either end of a function, the frame pointer is still or again the caller's. */
	if (starts_with(code, PUSH_RBP MOV_RSP_TO_RBP) || starts_with(code, ENDBR PUSH_RBP) ||
	    starts_with(code, RET))
		return &after_pushes[0];
	return starts_with(code, MOV_RSP_TO_RBP) ? &after_pushes[1] : NULL;
}

/* A call is "e8 rel32", or "ff /2" with up to 5 more bytes. Other code may match too. */
static bool ends_in_call(const u8 *end, size_t size)
{
	for (ptrdiff_t length = 2; length <= 7 && (size_t)length <= size; length++)
		if ((end[-length] == 0xff && (end[1 - length] & 0x38) == 0x10) ||
		    (length == 5 && end[-length] == 0xe8))
			return true;
	return false;
}

static bool ends_in_register_jump(const u8 *end, size_t size)
{
	return size >= 2 && end[-2] == 0xff && (end[-1] & 0xf8) == 0xe0;
}

const struct unwind_arch unwind_x86_64 = {
	.machine = EM_X86_64,
	.sp = RSP,
	.fp = RBP,
	.pc = RIP,
	.typical_registers = X86_64_USER_REGS,
	.perf_numbers = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.recognize = recognize,
	.ends_in_call = ends_in_call,
	.ends_in_register_jump = ends_in_register_jump,
	.frame_pointer_rule = &frame_pointer_rule,
};
