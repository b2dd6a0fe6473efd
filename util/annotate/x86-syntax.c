// SPDX-License-Identifier: GPL-2.0-only
/*
 * Zydis uses Intel's mnemonics even in AT&T syntax, and leaves out what GNU syntax needs to be
 * unambiguous: the size of a memory operand, and the star of an indirect branch. So it prints the
 * prefixes and the operands, and this file chooses the mnemonic.
 */
#include "util/annotate/x86-syntax.h"

#include <Zydis/Zydis.h>

#include "util/base/text.h"

#if HAS_ZYDIS

struct x86_printer {
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	bool is_att;
};

struct decoded {
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; /* in Intel's order */
};

struct x86_printer *x86_printer__new(bool is_64_bit, enum asm_syntax syntax)
{
	static const ZyanUPointer properties[][2] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true },
		{ ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_UNSIGNED },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};
	struct x86_printer *printer = mem__alloc(sizeof(*printer));

	printer->is_att = syntax != ASM_INTEL;
	ZydisDecoderInit(&printer->decoder,
			 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	ZydisFormatterInit(&printer->formatter, printer->is_att ? ZYDIS_FORMATTER_STYLE_ATT :
								  ZYDIS_FORMATTER_STYLE_INTEL);
	for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
		ZydisFormatterSetProperty(&printer->formatter, properties[i][0], properties[i][1]);
	return printer;
}

static const char *look_up(const char *const table[][2], size_t nr, const char *name)
{
	for (size_t i = 0; i < nr; i++)
		if (!strcmp(table[i][0], name))
			return table[i][1];
	return NULL;
}

/* Appends the mnemonic of a conditional jump, move or set. Returns false for any other. */
static bool add_conditional(const char *name, struct buf *text)
{
	static const char *const conditions[][2] = {
		{ "z", "e" },	{ "nz", "ne" }, { "nbe", "a" },
		{ "nb", "ae" }, { "nle", "g" }, { "nl", "ge" }
	};
	static const char *const stems[] = { "j", "set", "cmov" };

	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		const char *condition;

		if (!text__starts_with(name, stems[i]))
			continue;
		name += strlen(stems[i]);
		condition = look_up(conditions, ARRAY_SIZE(conditions), name);
		buf__printf(text, "%s%s", stems[i], condition ?: name);
		return true;
	}
	return false;
}

static const char *get_integer_suffix(unsigned int bits)
{
	return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : "";
}

static const ZydisDecodedOperand *find_memory_operand(const struct decoded *decoded)
{
	for (u8 i = 0; i < decoded->insn.operand_count_visible; i++)
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			return &decoded->operands[i];
	return NULL;
}

/* Whether a register operand gives the size of the memory operand. A shift count does not. */
static bool is_sized_by_register(const struct decoded *decoded)
{
	ZydisInstructionCategory category = decoded->insn.meta.category;

	if (category == ZYDIS_CATEGORY_SHIFT || category == ZYDIS_CATEGORY_ROTATE)
		return decoded->insn.operand_count_visible > 2;
	for (u8 i = 0; i < decoded->insn.operand_count_visible; i++)
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
			return true;
	return false;
}

static const char *get_x87_suffix(const char *name, unsigned int bits)
{
	if (text__ends_with(name, "cw") || text__ends_with(name, "sw") || name[1] == 'b')
		return "";
	if (name[1] == 'i')
		return bits == 16 ? "s" : bits == 32 ? "l" : "ll";
	return bits == 32 ? "s" : bits == 64 ? "l" : bits == 80 ? "t" : "";
}

/*
 * AT&T syntax has the size of a memory operand in the mnemonic, unless something else implies it.
 */
static const char *get_size_suffix(const struct decoded *decoded, const char *name)
{
	const ZydisDecodedOperand *memory = find_memory_operand(decoded);

	if (!memory)
		return "";
	if (strstr(name, "si2s") || !strcmp(name, "crc32"))
		return get_integer_suffix(memory->size);
	switch (decoded->insn.meta.category) {
	case ZYDIS_CATEGORY_X87_ALU:
		return get_x87_suffix(name, memory->size);
	case ZYDIS_CATEGORY_WIDENOP:
		return get_integer_suffix(memory->size);
	case ZYDIS_CATEGORY_BINARY:
	case ZYDIS_CATEGORY_BITBYTE:
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_LOGICAL:
	case ZYDIS_CATEGORY_ROTATE:
	case ZYDIS_CATEGORY_SHIFT:
		return is_sized_by_register(decoded) ? "" : get_integer_suffix(memory->size);
	default:
		return "";
	}
}

/* AT&T syntax swaps fsub with fsubr, and fdiv with fdivr, if the result goes to %st(N). */
static bool has_reversed_name(const struct decoded *decoded, const char *name)
{
	return (text__starts_with(name, "fsub") || text__starts_with(name, "fdiv")) &&
	       decoded->insn.opcode != 0xd8 && !find_memory_operand(decoded);
}

static void add_mnemonic(const struct x86_printer *printer, const struct decoded *decoded,
			 struct buf *text)
{
	static const char *const att_names[][2] = { { "cbw", "cbtw" },	{ "cwde", "cwtl" },
						    { "cdqe", "cltq" }, { "cwd", "cwtd" },
						    { "cdq", "cltd" },	{ "cqo", "cqto" } };
	const char *name = ZydisMnemonicGetString(decoded->insn.mnemonic);
	const ZydisDecodedOperand *operands = decoded->operands;

	if (add_conditional(name, text))
		return;
	if (!strcmp(name, "mov") &&
	    (decoded->insn.raw.imm[0].size == 64 || decoded->insn.raw.disp.size == 64))
		buf__add_text(text, "movabs");
	else if (!printer->is_att)
		buf__add_text(text, name);
	else if (has_reversed_name(decoded, name))
		buf__printf(text, "%.4s%s%s", name, name[4] == 'r' ? "" : "r",
			    text__ends_with(name, "p") ? "p" : "");
	else if (text__starts_with(name, "movzx") || text__starts_with(name, "movsx"))
		buf__printf(text, "%.4s%s%s", name, get_integer_suffix(operands[1].size),
			    get_integer_suffix(operands[0].size));
	else
		buf__printf(text, "%s%s", look_up(att_names, ARRAY_SIZE(att_names), name) ?: name,
			    get_size_suffix(decoded, name));
}

static bool is_indirect_branch(const struct decoded *decoded)
{
	return decoded->insn.meta.branch_type && decoded->insn.operand_count_visible &&
	       (decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ||
		decoded->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER);
}

static void add_operands(const struct decoded *decoded, const char *operands, struct buf *text)
{
	bool has_zero_displacement = decoded->insn.raw.disp.size && !decoded->insn.raw.disp.value;
	int index = decoded->insn.operand_count_visible - 1; /* of an x87 operand in AT&T order */

	for (const char *at = operands; *at; at++) {
		if (text__starts_with(at, "%st")) {
			bool is_explicit = decoded->operands[index > 0 ? index-- : 0].encoding ==
					   ZYDIS_OPERAND_ENCODING_MODRM_RM;

			buf__printf(text, is_explicit ? "%%st(%c)" : "%%st", at[3]);
			at += strlen("st0");
			continue;
		}
		if (*at == '(' && has_zero_displacement)
			buf__add_text(text, "0x0");
		if (*at != ' ' || (at[-1] != ',' && at[1] != '{'))
			buf__add_char(text, *at);
	}
}

/* @line is what Zydis has printed: prefixes, a mnemonic that may have a suffix, and operands. */
static void respell(const struct x86_printer *printer, const struct decoded *decoded,
		    const char *line, struct buf *text)
{
	const char *mnemonic = strstr(line, ZydisMnemonicGetString(decoded->insn.mnemonic)) ?: line;
	const char *operands = strchrnul(mnemonic, ' ');

	buf__add(text, line, mnemonic - line);
	add_mnemonic(printer, decoded, text);
	if (*operands)
		buf__add_char(text, *operands++);
	if (printer->is_att && is_indirect_branch(decoded) && *operands != '*')
		buf__add_char(text, '*');
	add_operands(decoded, operands, text);
}

/* GNU syntax prints a sign-extended immediate at the width of its operation. */
static void adjust_operands(struct decoded *decoded)
{
	u8 width = decoded->insn.operand_width;

	if (decoded->insn.meta.category == ZYDIS_CATEGORY_WIDENOP)
		decoded->insn.operand_count_visible = 1;
	for (u8 i = 0; i < decoded->insn.operand_count_visible; i++) {
		ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand->imm.is_relative &&
		    operand->imm.is_signed) {
			operand->imm.is_signed = false;
			operand->imm.value.u &= UINT64_MAX >> (64 - width);
		}
	}
}

u64 x86_printer__format(const struct x86_printer *printer, const u8 *bytes, const struct insn *insn,
			struct buf *text)
{
	const ZydisDecodedOperand *memory;
	struct decoded decoded;
	char line[256];

	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&printer->decoder, bytes, insn->size, &decoded.insn,
					       decoded.operands)))
		return 0;
	adjust_operands(&decoded);
	if (ZYAN_FAILED(ZydisFormatterFormatInstruction(
		    &printer->formatter, &decoded.insn, decoded.operands,
		    decoded.insn.operand_count_visible, line, sizeof(line), insn->address, NULL)))
		return 0;
	respell(printer, &decoded, line, text);
	memory = find_memory_operand(&decoded);
	return memory && memory->mem.base == ZYDIS_REGISTER_RIP ?
		       insn->address + insn->size + memory->mem.disp.value :
		       0;
}

#endif
