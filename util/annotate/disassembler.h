/* SPDX-License-Identifier: GPL-2.0-only */
/* The instructions of one function as text, with the names of what they refer to. */
#ifndef PERFX_ANNOTATE_DISASSEMBLER_H
#define PERFX_ANNOTATE_DISASSEMBLER_H

#include "util/arch/insn.h"
#include "util/base/hash.h"
#include "util/symbol/dso.h"

#define ASM_SYNTAXES "att|intel"

enum asm_syntax {
	ASM_ATT,
	ASM_INTEL,
};

struct disassembler;

/* For the code of @dso in @binary, from address @start to @end. NULL for an unknown machine. */
struct disassembler *disassembler__new(struct dso *dso, const struct binary *binary, u64 start,
				       u64 end, enum asm_syntax syntax);
void disassembler__delete(struct disassembler *disassembler);
/* From now on, adds the address of each struct symbol that the text names to the set @symbols. */
void disassembler__collect_symbols(struct disassembler *disassembler, struct hash *symbols);

/*
 * Appends the text of the instruction that starts @bytes. One that a module's loader will point at
 * another binary is not direct.
 */
struct insn disassembler__format(struct disassembler *disassembler, const u8 *bytes, size_t size,
				 u64 address, struct buf *text);

#endif
