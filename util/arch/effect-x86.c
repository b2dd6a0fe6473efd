// SPDX-License-Identifier: GPL-2.0-only
#include <Zydis/Zydis.h>

#include "util/arch/effect.h"

#define RSP 7

static u8 get_number(ZydisRegister reg)
{
	/* In Zydis's order: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 and so on. */
	static const u8 numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (reg < ZYDIS_REGISTER_RAX || reg > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	return numbers[reg - ZYDIS_REGISTER_RAX];
}

static u8 get_register(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? get_number(operand->reg.value) :
							      NO_REGISTER;
}

static void set_memory(struct effect *effect, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;

	effect->memory = (struct memory_operand){
		.displacement = memory->disp.value,
		.base = get_number(memory->base),
		.index = get_number(memory->index),
		.scale = memory->scale,
		.size = memory->type == ZYDIS_MEMOP_TYPE_MEM ? min(operand->size / 8, UINT8_MAX) :
							       0,
		.is_per_cpu = memory->segment == ZYDIS_REGISTER_GS,
		.is_per_thread = memory->segment == ZYDIS_REGISTER_FS,
	};
	if (memory->base == ZYDIS_REGISTER_RIP)
		effect->memory.displacement =
			(s64)(effect->insn.address + effect->insn.size + (u64)memory->disp.value);
}

/* Only a string instruction has a hidden memory operand of interest: its first is the target. */
static void add_operands(struct effect *effect, const ZydisDecodedInstruction *decoded,
			 const ZydisDecodedOperand *operands)
{
	bool is_string = decoded->meta.category == ZYDIS_CATEGORY_STRINGOP;

	for (int i = decoded->operand_count; i--;) {
		const ZydisDecodedOperand *operand = &operands[i];

		if (get_register(operand) != NO_REGISTER &&
		    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			effect->clobbers |= BIT(get_register(operand));
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    decoded->mnemonic != ZYDIS_MNEMONIC_NOP &&
		    (is_string || i < decoded->operand_count_visible))
			set_memory(effect, operand);
	}
}

static void decode_move(struct effect *effect, const ZydisDecodedOperand *operands)
{
	if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY) {
		effect->kind = EFFECT_STORE;
	} else if (operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY) {
		effect->kind = EFFECT_LOAD;
	} else if (operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands[0].size >= 32) {
		effect->kind = EFFECT_CONSTANT;
		effect->immediate = operands[0].size == 32 ? (u32)operands[1].imm.value.u :
							     operands[1].imm.value.s;
	} else if (operands[0].size == 64) {
		effect->kind = EFFECT_MOVE;
	}
}

static void decode_addition(struct effect *effect, const ZydisDecodedOperand *operands, int sign)
{
	if (operands[0].size != 64 || effect->target == NO_REGISTER)
		return;
	effect->second_source = effect->source;
	effect->source = effect->target;
	if (operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		effect->kind = EFFECT_MOVE;
		effect->immediate = sign * operands[1].imm.value.s;
	} else if (sign > 0) {
		effect->kind = effect->memory.size ? EFFECT_ADD_MEMORY : EFFECT_ADD;
	}
}

static void decode_stack_operation(struct effect *effect, s16 step)
{
	effect->is_stack_operation = !effect->memory.size;
	effect->clobbers &= ~BIT(RSP);
	effect->stepped = RSP;
	effect->step = step;
}

static void decode_mnemonic(struct effect *effect, const ZydisDecodedInstruction *decoded,
			    const ZydisDecodedOperand *operands)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		return decode_move(effect, operands);
	case ZYDIS_MNEMONIC_ADD:
		return decode_addition(effect, operands, 1);
	case ZYDIS_MNEMONIC_SUB:
		return decode_addition(effect, operands, -1);
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		return decode_stack_operation(effect, -8);
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
	case ZYDIS_MNEMONIC_RET:
		return decode_stack_operation(effect, 8);
	case ZYDIS_MNEMONIC_LEA:
		effect->kind = operands[0].size == 64 ? EFFECT_ADDRESS : EFFECT_OTHER;
		return;
	case ZYDIS_MNEMONIC_XOR:
		if (effect->source == effect->target && operands[0].size >= 32)
			effect->kind = EFFECT_CONSTANT;
		return;
	default:
		if (decoded->meta.category == ZYDIS_CATEGORY_CMOV && operands[0].size == 64) {
			effect->kind = EFFECT_SELECT;
			effect->second_source = effect->target;
		}
	}
}

static bool is_fusible(ZydisMnemonic mnemonic)
{
	return mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST ||
	       mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
	       mnemonic == ZYDIS_MNEMONIC_AND || mnemonic == ZYDIS_MNEMONIC_INC ||
	       mnemonic == ZYDIS_MNEMONIC_DEC;
}

void effect__decode_x86(struct effect *effect, const u8 *bytes, size_t size)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	if (!HAS_ZYDIS)
		return;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	memset(operands, 0, sizeof(operands));
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)))
		return;
	add_operands(effect, &decoded, operands);
	effect->target = get_register(&operands[0]);
	effect->source = get_register(&operands[1]);
	effect->is_fusible = is_fusible(decoded.mnemonic);
	decode_mnemonic(effect, &decoded, operands);
}
