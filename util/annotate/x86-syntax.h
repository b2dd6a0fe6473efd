/* SPDX-License-Identifier: GPL-2.0-only */
/* x86 instructions as text, spelled as GNU objdump spells them. */
#ifndef PERFX_ANNOTATE_X86_SYNTAX_H
#define PERFX_ANNOTATE_X86_SYNTAX_H

#include "util/annotate/disassembler.h"

struct x86_printer;

struct x86_printer *x86_printer__new(bool is_64_bit, enum asm_syntax syntax);
/*
 * Appends the instruction @insn, whose code is at @bytes, or nothing if it is invalid. Returns the
 * address of an operand that is relative to the pc, or 0.
 */
u64 x86_printer__format(const struct x86_printer *printer, const u8 *bytes, const struct insn *insn,
			struct buf *text);

#endif
