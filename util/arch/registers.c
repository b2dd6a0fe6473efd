// SPDX-License-Identifier: GPL-2.0-only
#include "util/arch/registers.h"

#include <elf.h>

static const char *const x86_names[] = { "AX", "BX",	"CX", "DX", "SI", "DI", "BP", "SP",
					 "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS" };
static const char *const arm_names[] = { "fp", "ip", "sp", "lr", "pc" };
static const char *const aarch64_names[] = { "lr", "sp", "pc" };

#define X86_XMM0 32
#define ARM_FP	 11

void register__format_name(u16 elf_machine, unsigned int nr, struct buf *out)
{
	bool is_x86 = elf_machine == EM_X86_64 || elf_machine == EM_386;

	if (is_x86 && nr < ARRAY_SIZE(x86_names))
		buf__add_text(out, x86_names[nr]);
	else if (is_x86 && nr >= X86_XMM0)
		buf__printf(out, "XMM%u", (nr - X86_XMM0) / 2); /* each takes two words */
	else if (is_x86)
		buf__printf(out, "R%zu", nr - ARRAY_SIZE(x86_names) + 8);
	else if (elf_machine == EM_ARM && nr - ARM_FP < ARRAY_SIZE(arm_names))
		buf__add_text(out, arm_names[nr - ARM_FP]);
	else if (elf_machine == EM_AARCH64 && nr - AARCH64_LR < ARRAY_SIZE(aarch64_names))
		buf__add_text(out, aarch64_names[nr - AARCH64_LR]);
	else if (elf_machine == EM_AARCH64 && nr == AARCH64_VG)
		buf__add_text(out, "vg");
	else
		buf__printf(out, "%c%u", elf_machine == EM_AARCH64 ? 'x' : 'r', nr);
}
