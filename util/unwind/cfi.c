// SPDX-License-Identifier: GPL-2.0-only
/*
 * Call frame information is a table with a row for each run of instructions. A row says how to
 * compute the CFA, and where each register is saved. The table is stored as a program (DWARF 5,
 * section 6.4.2): the instructions of the CIE set up the first row, and those of the FDE alternate
 * between advancing the address and changing the row.
 *
 * libdw runs these programs too, but on one thread at a time, and it rejects those of Armv9.5.
 */
#include "util/unwind/cfi.h"

#include <dwarf.h>

#define OPERAND_MASK	    0x3f /* of an opcode that has its first operand in its low bits */
#define MAX_REMEMBERED_ROWS 16
#define CFA_AARCH64_NEGATE_RA_STATE_WITH_PC 0x2c

/* While it runs, the saved registers of each row are indexed by their numbers. */
struct cfi_program {
	const struct fde *fde;
	struct cursor instructions; /* any error sets its @overrun */
	u64 location;
	struct cfi_row *row, initial_row;
	size_t nr_remembered;
	struct cfi_row remembered[MAX_REMEMBERED_ROWS];
};

static void require(struct cfi_program *program, bool condition)
{
	program->instructions.overrun |= !condition;
}

static s32 narrow_offset(struct cfi_program *program, u64 offset)
{
	require(program, (s64)offset == (s32)offset);
	return (s32)offset;
}

static s32 read_factored_offset(struct cfi_program *program, bool is_signed)
{
	struct cursor *cursor = &program->instructions;
	u64 offset = is_signed ? (u64)cursor__sleb(cursor) : cursor__uleb(cursor);

	return narrow_offset(program, offset * program->fde->data_alignment);
}

static const u8 *read_expression(struct cfi_program *program)
{
	const u8 *expression = program->instructions.at;

	cursor__bytes(&program->instructions, cursor__uleb(&program->instructions));
	return expression;
}

/* With @saved NULL the register keeps its value. No rule needs vector registers. */
static void set_register(struct cfi_program *program, u64 number,
			 const struct saved_register *saved)
{
	struct cfi_row *row = program->row;

	if (number >= UNWIND_NR_REGISTERS)
		return;
	row->saved_mask = saved ? row->saved_mask | BIT(number) : row->saved_mask & ~BIT(number);
	if (saved)
		row->saved[number] = *saved;
}

/* Runs an instruction whose first operand is the register @number. */
static void change_register(struct cfi_program *program, u8 opcode, u64 number)
{
	const struct cfi_row *initial = &program->initial_row;
	struct saved_register saved = { .number = number };

	switch (opcode) {
	case DW_CFA_same_value:
		return set_register(program, number, NULL);
	case DW_CFA_restore_extended:
		return set_register(program, number,
				    number < UNWIND_NR_REGISTERS &&
						    initial->saved_mask & BIT(number) ?
					    &initial->saved[number] :
					    NULL);
	case DW_CFA_undefined:
		saved.kind = SAVED_UNDEFINED;
		break;
	case DW_CFA_register:
		saved.kind = SAVED_IN_REGISTER;
		saved.offset = narrow_offset(program, cursor__uleb(&program->instructions));
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		saved.kind = opcode == DW_CFA_expression ? SAVED_IN_MEMORY : SAVED_AS_VALUE;
		saved.expression = read_expression(program);
		break;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		saved.offset = read_factored_offset(program, opcode == DW_CFA_offset_extended_sf);
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		saved.kind = SAVED_AS_VALUE;
		saved.offset = read_factored_offset(program, opcode == DW_CFA_val_offset_sf);
		break;
	default:
		return require(program, false);
	}
	set_register(program, number, &saved);
}

static void change_cfa(struct cfi_program *program, u8 opcode)
{
	struct cursor *cursor = &program->instructions;
	struct rule *rule = &program->row->rule;

	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
	    opcode == DW_CFA_def_cfa_register) {
		u64 number = cursor__uleb(cursor);

		rule->cfa_register = min(number, UNWIND_NR_REGISTERS);
		rule->cfa_expression = NULL;
	}
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		rule->cfa_offset = narrow_offset(program, cursor__uleb(cursor));
	else if (opcode == DW_CFA_def_cfa_expression)
		rule->cfa_expression = read_expression(program);
	else if (opcode != DW_CFA_def_cfa_register)
		rule->cfa_offset = read_factored_offset(program, true);
}

/* Returns the number of code units by which the instruction advances the address. */
static u64 run_instruction(struct cfi_program *program, u8 opcode)
{
	struct cursor *cursor = &program->instructions;

	switch (opcode) {
	case DW_CFA_advance_loc ... DW_CFA_advance_loc + OPERAND_MASK:
		return opcode & OPERAND_MASK;
	case DW_CFA_advance_loc1:
		return cursor__u8(cursor);
	case DW_CFA_advance_loc2:
		return cursor__u16(cursor);
	case DW_CFA_advance_loc4:
		return cursor__u32(cursor);
	case DW_CFA_offset ... DW_CFA_offset + OPERAND_MASK:
		change_register(program, DW_CFA_offset_extended, opcode & OPERAND_MASK);
		break;
	case DW_CFA_restore ... DW_CFA_restore + OPERAND_MASK:
		change_register(program, DW_CFA_restore_extended, opcode & OPERAND_MASK);
		break;
	case DW_CFA_def_cfa ... DW_CFA_def_cfa_expression:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_offset_sf:
		change_cfa(program, opcode);
		break;
	case DW_CFA_remember_state:
		require(program, program->nr_remembered < MAX_REMEMBERED_ROWS);
		if (!cursor->overrun)
			program->remembered[program->nr_remembered++] = *program->row;
		break;
	case DW_CFA_restore_state:
		require(program, program->nr_remembered);
		if (!cursor->overrun)
			*program->row = program->remembered[--program->nr_remembered];
		break;
	case DW_CFA_GNU_args_size:
		cursor__uleb(cursor);
		break;
	/* These two say that the return address is signed, and the unwinder strips every one. */
	case DW_CFA_AARCH64_negate_ra_state:
	case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
	case DW_CFA_nop:
		break;
	default:
		change_register(program, opcode, cursor__uleb(cursor));
	}
	return 0;
}

/* Runs @instructions up to the end of the row that has @address. Returns false at an error. */
static bool run_instructions(struct cfi_program *program, struct cursor instructions, u64 address)
{
	struct cursor *cursor = &program->instructions;

	for (*cursor = instructions;
	     cursor->left && !cursor->overrun && program->location <= address;)
		program->location +=
			run_instruction(program, cursor__u8(cursor)) * program->fde->code_alignment;
	return !cursor->overrun;
}

/* Moves the saved registers to the start of their array. */
static void list_saved_registers(struct cfi_row *row, const struct unwind_arch *arch)
{
	struct rule *rule = &row->rule;

	rule->saved = row->saved;
	for (u64 mask = row->saved_mask & (BIT(arch->pc + 1) - 1); mask; mask &= mask - 1) {
		const struct saved_register saved = row->saved[__builtin_ctzll(mask)];

		if (saved.kind != SAVED_UNDEFINED)
			row->saved[rule->nr_saved++] = saved;
		else if (saved.number == rule->return_register)
			rule->is_outermost = true;
	}
}

bool fde__compute_row(const struct fde *fde, const struct unwind_arch *arch, u64 address,
		      struct cfi_row *row)
{
	struct cfi_program program; /* most of it is never used, so it is not cleared */

	program.fde = fde;
	program.location = fde->range.start;
	program.row = row;
	program.initial_row.saved_mask = program.nr_remembered = row->saved_mask = 0;
	row->rule = (struct rule){ .is_signal_frame = fde->is_signal_frame,
				   .return_register = fde->return_register,
				   .cfa_register = UNWIND_NR_REGISTERS };
	if (fde->return_register > arch->pc ||
	    !run_instructions(&program, fde->initial_instructions, address))
		return false;
	program.initial_row = *row;
	if (!run_instructions(&program, fde->instructions, address))
		return false;
	list_saved_registers(row, arch);
	return row->rule.cfa_expression || row->rule.cfa_register <= arch->pc;
}

/* .eh_frame is nearly always there. Code that was built without it, and Go's, has .debug_frame. */
bool dso__find_cfi_row(struct dso *dso, u64 address, struct cfi_row *row)
{
	const struct unwind_arch *arch = unwind_arch__find(dso__code_file(dso)->machine);
	struct fde fde;

	return arch &&
	       (dso__find_fde(dso, address, &fde) || dso__find_debug_fde(dso, address, &fde)) &&
	       fde__compute_row(&fde, arch, address, row);
}
