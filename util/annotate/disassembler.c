// SPDX-License-Identifier: GPL-2.0-only
/*
 * Zydis writes x86 and capstone AArch64. Both give addresses as bare numbers, so names are added
 * here. In a module the numbers are not filled in yet, and its relocations say what they will be.
 */
#include "util/annotate/disassembler.h"

#include <capstone.h>

#include "util/annotate/x86-syntax.h"
#include "util/base/cursor.h"
#include "util/base/search.h"
#include "util/base/sort.h"
#include "util/symbol/functions.h"

struct disassembler {
	struct dso *dso;
	const struct binary *binary;
	u64 start, end;
	VEC(struct relocation) relocations; /* by address */
	struct x86_printer *x86;
	csh capstone;
	cs_insn *decoded;	    /* NULL for x86 */
	struct hash *named_symbols; /* optional */
};

static void add_relocations(struct disassembler *disassembler, const struct section *table)
{
	const struct binary *binary = disassembler->binary;
	const struct section *target = &binary->sections.at[table->info];
	struct relocation entry;

	if (!(target->flags & SHF_EXECINSTR) ||
	    disassembler->start - target->address >= target->size)
		return;
	for (size_t i = 0; binary__get_relocation(binary, table, i, &entry); i++) {
		entry.address += target->address;
		if (entry.address >= disassembler->start && entry.address < disassembler->end)
			vec__push(&disassembler->relocations, entry);
	}
}

static void read_relocations(struct disassembler *disassembler)
{
	const struct binary *binary = disassembler->binary;

	vec__for_each(section, &binary->sections) {
		if (section->type == SHT_RELA && section->info < binary->sections.nr)
			add_relocations(disassembler, section);
	}
	vec__sort_by(&disassembler->relocations, address);
}

struct disassembler *disassembler__new(struct dso *dso, const struct binary *binary, u64 start,
				       u64 end, enum asm_syntax syntax)
{
	struct disassembler *disassembler;
	csh capstone = 0;

	if (!insn__can_decode(binary->machine) ||
	    (binary->machine == EM_AARCH64 && cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &capstone)))
		return NULL;
	disassembler = mem__alloc(sizeof(*disassembler));
	*disassembler = (struct disassembler){ dso, binary, start, end, .capstone = capstone };
	if (capstone)
		disassembler->decoded = mem__check(cs_malloc(capstone));
	else if (HAS_ZYDIS)
		disassembler->x86 = x86_printer__new(binary->machine == EM_X86_64, syntax);
	if (binary->type == ET_REL && binary->is_64_bit)
		read_relocations(disassembler);
	return disassembler;
}

void disassembler__delete(struct disassembler *disassembler)
{
	if (disassembler->decoded) {
		cs_free(disassembler->decoded, 1);
		cs_close(&disassembler->capstone);
	}
	free(disassembler->x86);
	vec__exit(&disassembler->relocations);
	free(disassembler);
}

void disassembler__collect_symbols(struct disassembler *disassembler, struct hash *symbols)
{
	disassembler->named_symbols = symbols;
}

/* Returns the name of a HINT that Capstone 4 prints only by number, or NULL. */
static const char *get_hint_name(u32 word)
{
	static const char *const names[] = {
		[7] = "xpaclri",    [8] = "pacia1716", [10] = "pacib1716", [12] = "autia1716",
		[14] = "autib1716", [16] = "esb",      [20] = "csdb",	   [24] = "paciaz",
		[25] = "paciasp",   [26] = "pacibz",   [27] = "pacibsp",   [28] = "autiaz",
		[29] = "autiasp",   [30] = "autibz",   [31] = "autibsp",   [32] = "bti",
		[34] = "bti c",	    [36] = "bti j",    [38] = "bti jc",
	};
	const u32 hint = 0xd503201f, number = (word ^ hint) >> 5;

	return word == (hint | number << 5) && number < ARRAY_SIZE(names) ? names[number] : NULL;
}

static void format_aarch64(struct disassembler *disassembler, const u8 *bytes,
			   const struct insn *insn, struct buf *text)
{
	cs_insn *decoded = disassembler->decoded;
	u64 address = insn->address;
	size_t size = insn->size;
	const char *hint = size == 4 ? get_hint_name(load_u32(bytes, HOST_IS_BIG_ENDIAN)) : NULL;

	if (hint)
		buf__add_text(text, hint);
	else if (cs_disasm_iter(disassembler->capstone, &bytes, &size, &address, decoded))
		buf__printf(text, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
			    decoded->op_str);
	else if (size == 4)
		buf__printf(text, ".inst 0x%08x", load_u32(bytes, HOST_IS_BIG_ENDIAN));
}

static void add_name(struct buf *text, const char *name, s64 offset)
{
	buf__printf(text, "<%s", name);
	if (offset)
		buf__printf(text, "%c0x%" PRIx64, offset < 0 ? '-' : '+',
			    offset < 0 ? -(u64)offset : (u64)offset);
	buf__add_char(text, '>');
}

/* Within the function the name is left out, since that of a template can fill a screen. */
static bool add_location(const struct disassembler *disassembler, u64 address, struct buf *text)
{
	const struct symbol *symbol = NULL;
	u64 offset;

	if (address > disassembler->start && address < disassembler->end) {
		buf__printf(text, "%" PRIx64 " ", address);
		add_name(text, "", address - disassembler->start);
		return true;
	}
	if (dso__address_to_offset(disassembler->dso, address, &offset))
		symbol = dso__find_symbol(disassembler->dso, offset) ?:
				 dso__find_anonymous_function(disassembler->dso, offset);
	if (symbol && disassembler->named_symbols)
		hash__intern(disassembler->named_symbols, &symbol, sizeof(symbol), NULL);
	if (symbol) {
		buf__printf(text, "%" PRIx64 " ", address);
		add_name(text, symbol__name(symbol, disassembler->dso), offset - symbol->start);
	}
	return symbol;
}

static void add_relocated(const struct disassembler *disassembler,
			  const struct relocation *relocation, struct insn *insn, struct buf *text)
{
	const struct binary *binary = disassembler->binary;
	struct elf_symbol symbol = binary__symbol(binary, &binary->symtab, relocation->symbol);
	u64 addend = relocation->addend;

	/* The processor counts from the end of the instruction, the linker from the field. */
	if (binary->machine == EM_X86_64 &&
	    (relocation->type == R_X86_64_PC32 || relocation->type == R_X86_64_PLT32))
		addend += insn->address + insn->size - relocation->address;
	insn->target = symbol.address + addend;
	insn->is_direct &= !!symbol.section;
	if (!symbol.section || !(symbol.section->flags & SHF_EXECINSTR) ||
	    !add_location(disassembler, insn->target, text))
		add_name(text, *symbol.name || !symbol.section ? symbol.name : symbol.section->name,
			 addend);
}

struct insn disassembler__format(struct disassembler *disassembler, const u8 *bytes, size_t size,
				 u64 address, struct buf *text)
{
	struct insn insn = insn__decode(disassembler->binary->machine, bytes, size, address);
	const struct relocation *relocation =
		search__floor(disassembler->relocations.at, disassembler->relocations.nr, address,
			      insn.address + insn.size - 1);
	size_t start = text->size;
	u64 referred = 0;

	if (disassembler->decoded)
		format_aarch64(disassembler, bytes, &insn, text);
	else if (HAS_ZYDIS)
		referred = x86_printer__format(disassembler->x86, bytes, &insn, text);
	if (text->size == start) {
		buf__add_text(text, "(bad)");
		return insn;
	}
	if (relocation && relocation->address < address)
		relocation = NULL;
	if (!insn.is_direct && !referred && !relocation)
		return insn;

	/* A branch's target is its last operand, and is replaced by the resolved one. */
	while (insn.is_direct && text->size > start && text->data[text->size - 1] != ' ')
		text->size--;
	if (!insn.is_direct)
		buf__add_text(text, disassembler->decoded ? "  // " : "  # ");
	referred = insn.is_direct ? insn.target : referred;
	if (relocation)
		add_relocated(disassembler, relocation, &insn, text);
	else if (!add_location(disassembler, referred, text))
		buf__add_hex(text, referred);
	return insn;
}
