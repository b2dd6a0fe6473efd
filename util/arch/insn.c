// SPDX-License-Identifier: GPL-2.0-only
#include "util/arch/insn.h"

#include <Zydis/Zydis.h>
#include <elf.h>

#include "util/base/cursor.h"

static enum insn_kind x86_kind(ZydisMnemonic mnemonic, bool is_direct)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return INSN_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return is_direct ? INSN_JUMP : INSN_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
		return INSN_RETURN;
	default:
		return is_direct ? INSN_CONDITIONAL : INSN_PLAIN;
	}
}

static struct insn decode_x86(bool is_64_bit, const u8 *bytes, size_t size, u64 address)
{
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;
	bool is_direct;

	ZydisDecoderInit(&decoder,
			 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, true);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded)))
		return (struct insn){ .address = address, .size = 1 };
	is_direct = decoded.raw.imm[0].is_relative;
	return (struct insn){
		.address = address,
		.target = is_direct ? address + decoded.length + decoded.raw.imm[0].value.u : 0,
		.size = decoded.length,
		.kind = x86_kind(decoded.mnemonic, is_direct),
		.is_direct = is_direct,
	};
}

/* A direct branch holds a signed count of words, @offset_bits wide, from bit @offset_shift. */
static const struct aarch64_branch {
	u32 mask, value;
	u8 kind, offset_shift, offset_bits;
} aarch64_branches[] = {
	{ 0xfc000000, 0x14000000, INSN_JUMP, 0, 26 },	     /* b */
	{ 0xfc000000, 0x94000000, INSN_CALL, 0, 26 },	     /* bl */
	{ 0xff000000, 0x54000000, INSN_CONDITIONAL, 5, 19 }, /* b.cond, bc.cond */
	{ 0x7e000000, 0x34000000, INSN_CONDITIONAL, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, INSN_CONDITIONAL, 5, 14 }, /* tbz, tbnz */
	{ 0xfeff0000, 0xd61f0000, INSN_INDIRECT_JUMP },	     /* br, braa, ... */
	{ 0xfeff0000, 0xd63f0000, INSN_CALL },		     /* blr, blraa, ... */
	{ 0xffff0000, 0xd65f0000, INSN_RETURN },	     /* ret, retaa, ... */
	{ 0xffff0000, 0xd69f0000, INSN_RETURN },	     /* eret */
};

static struct insn decode_aarch64(const u8 *bytes, size_t size, u64 address)
{
	struct insn insn = { .address = address, .size = min(size, 4) };
	u32 word;

	if (size < 4)
		return insn;
	word = load_u32(bytes, HOST_IS_BIG_ENDIAN);
	insn.kind = INSN_PLAIN;
	for (size_t i = 0; i < ARRAY_SIZE(aarch64_branches); i++) {
		const struct aarch64_branch *form = &aarch64_branches[i];

		if ((word & form->mask) != form->value)
			continue;
		insn.kind = form->kind;
		insn.is_direct = form->offset_bits;
		if (insn.is_direct) {
			u64 sign = BIT(form->offset_bits - 1);
			u64 words = word >> form->offset_shift & (2 * sign - 1);

			insn.target = address + 4 * ((words ^ sign) - sign);
		}
		break;
	}
	return insn;
}

bool insn__can_decode(u16 machine)
{
	return machine == EM_AARCH64 || (HAS_ZYDIS && (machine == EM_X86_64 || machine == EM_386));
}

struct insn insn__decode(u16 machine, const u8 *bytes, size_t size, u64 address)
{
	if (!HAS_ZYDIS || machine == EM_AARCH64)
		return decode_aarch64(bytes, size, address);
	return decode_x86(machine == EM_X86_64, bytes, size, address);
}
