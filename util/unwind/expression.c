// SPDX-License-Identifier: GPL-2.0-only
/*
 * The stack machine of DWARF expressions. Rules use them where a register and a constant are not
 * enough: in the PLT, in signal trampolines, and in functions that realign their stack.
 */
#include <dwarf.h>

#include "util/base/cursor.h"
#include "util/unwind/rule.h"

#define MAX_DEPTH 32
#define MAX_STEPS 1024 /* an expression can loop */

struct evaluation {
	const struct unwind_state *state;
	struct cursor operations; /* those that are left */
	u64 stack[MAX_DEPTH];
	size_t depth;
	enum unwind_end end;
};

static void fail(struct evaluation *run, enum unwind_end end)
{
	run->end = run->end ?: end;
}

static void push(struct evaluation *run, u64 value)
{
	if (run->depth < MAX_DEPTH)
		run->stack[run->depth++] = value;
	else
		fail(run, UNWIND_NO_RULES);
}

static u64 peek(struct evaluation *run, u64 index)
{
	if (index < run->depth)
		return run->stack[run->depth - 1 - index];
	fail(run, UNWIND_NO_RULES);
	return 0;
}

static u64 pop(struct evaluation *run)
{
	u64 value = peek(run, 0);

	run->depth -= !!run->depth;
	return value;
}

static u64 read_register(struct evaluation *run, u64 number)
{
	u64 value = 0;

	if (number == UNWIND_VG && run->state->vector_granules)
		return run->state->vector_granules;
	fail(run, unwind_state__register(run->state, number, &value));
	return value;
}

static u64 read_memory(struct evaluation *run, u64 address, u64 size)
{
	u64 value = 0, spare_bits = 64 - 8 * size;

	fail(run, unwind_state__read(run->state, address, &value));
	if (!size || size > sizeof(value))
		fail(run, UNWIND_NO_RULES);
	else if (run->state->swap != HOST_IS_BIG_ENDIAN)
		value >>= spare_bits;
	else
		value = value << spare_bits >> spare_bits;
	return value;
}

static u64 binary_operation(struct evaluation *run, u8 opcode, u64 a, u64 b)
{
	switch (opcode) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		if (!b)
			break;
		return (s64)b == -1 ? -a : (u64)((s64)a / (s64)b);
	case DW_OP_mod:
		if (!b)
			break;
		return a % b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (s64)a >> min(b, 63);
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return (s64)a < (s64)b;
	case DW_OP_le:
		return (s64)a <= (s64)b;
	case DW_OP_gt:
		return (s64)a > (s64)b;
	case DW_OP_ge:
		return (s64)a >= (s64)b;
	}
	fail(run, UNWIND_NO_RULES);
	return 0;
}

/* Moves the top of the stack below the next @nr entries. */
static void sink(struct evaluation *run, size_t nr)
{
	u64 top = peek(run, 0), *bottom;

	peek(run, nr);
	if (run->end)
		return;
	bottom = &run->stack[run->depth - 1 - nr];
	memmove(bottom + 1, bottom, nr * sizeof(*bottom));
	*bottom = top;
}

/* The opcodes alternate between unsigned and signed, and each pair has twice the size. */
static u64 read_constant(struct cursor *cursor, u8 opcode)
{
	unsigned int size = 1 << (opcode - DW_OP_const1u) / 2, spare_bits = 64 - 8 * size;
	u64 value = size == 1 ? cursor__u8(cursor) :
		    size == 2 ? cursor__u16(cursor) :
				cursor__word(cursor, size);

	return (opcode - DW_OP_const1u) % 2 ? (u64)((s64)(value << spare_bits) >> spare_bits) :
					      value;
}

/* For the operations that push one value. */
static u64 compute(struct evaluation *run, u8 opcode)
{
	struct cursor *operands = &run->operations;
	u64 top;

	switch (opcode) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return opcode - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_const8s:
		return read_constant(operands, opcode);
	case DW_OP_constu:
		return cursor__uleb(operands);
	case DW_OP_consts:
		return cursor__sleb(operands);
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(run, opcode - DW_OP_breg0) + cursor__sleb(operands);
	case DW_OP_bregx:
		top = read_register(run, cursor__uleb(operands));
		return top + cursor__sleb(operands);
	case DW_OP_dup:
		return peek(run, 0);
	case DW_OP_over:
		return peek(run, 1);
	case DW_OP_pick:
		return peek(run, cursor__u8(operands));
	}
	top = pop(run);
	switch (opcode) {
	case DW_OP_deref:
		return read_memory(run, top, sizeof(u64));
	case DW_OP_deref_size:
		return read_memory(run, top, cursor__u8(operands));
	case DW_OP_plus_uconst:
		return top + cursor__uleb(operands);
	case DW_OP_abs:
		return (s64)top < 0 ? -top : top;
	case DW_OP_neg:
		return -top;
	case DW_OP_not:
		return ~top;
	}
	return binary_operation(run, opcode, pop(run), top);
}

/* A jump counts bytes from its own end. */
static void jump(struct evaluation *run, struct cursor all_operations, bool is_taken)
{
	s16 distance = (s16)cursor__u16(&run->operations);

	if (!is_taken || run->operations.overrun)
		return;
	cursor__bytes(&all_operations, all_operations.left - run->operations.left + distance);
	run->operations = all_operations;
}

enum unwind_end expression__evaluate(const u8 *expression, const struct unwind_state *state,
				     const u64 *cfa, u64 *value)
{
	struct cursor block = cursor__over(expression, SIZE_MAX, state->swap);
	const struct cursor all_operations = cursor__slice(&block, cursor__uleb(&block));
	struct evaluation run = { state, all_operations };

	if (cfa)
		push(&run, *cfa);
	for (size_t steps = 0; run.operations.left && !run.end; steps++) {
		u8 opcode = cursor__u8(&run.operations);

		if (opcode == DW_OP_skip || opcode == DW_OP_bra)
			jump(&run, all_operations, opcode == DW_OP_skip || pop(&run));
		else if (opcode == DW_OP_swap || opcode == DW_OP_rot)
			sink(&run, opcode == DW_OP_swap ? 1 : 2);
		else if (opcode == DW_OP_drop)
			pop(&run);
		else if (opcode != DW_OP_nop)
			push(&run, compute(&run, opcode));
		if (steps == MAX_STEPS || run.operations.overrun)
			fail(&run, UNWIND_NO_RULES);
	}
	*value = pop(&run);
	return run.end;
}
