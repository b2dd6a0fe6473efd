// SPDX-License-Identifier: GPL-2.0-only
/*
 * Names for PLT stubs, which have no symbols. A stub jumps through a slot of the GOT, and the
 * relocation of that slot names the function. On x86-64 and AArch64 we read the slot from the
 * stub's code, which is right for every linker and for IBT, BTI and -z now. Elsewhere stubs are in
 * the order of their slots, and are named only if the section's size confirms that.
 */
#include "util/base/cursor.h"
#include "util/base/search.h"
#include "util/base/sort.h"
#include "util/elf/symtab.h"

#define X86_ENDBR64    "\xf3\x0f\x1e\xfa"
#define X86_BND	       "\xf2"
#define X86_MOV_R11D   "\x41\xbb"
#define X86_JMP_RIPREL "\xff\x25"

#define A64_BTI_C    0xd503245f
#define A64_ADRP_X16 0x90000010 /* under the mask 0x9f00001f */
#define A64_LDR_X17  0xf9400211 /* from x16, under the mask 0xffc003ff */

struct stub {
	u64 start, size;
	const char *name;
};

struct plt {
	struct symtab *symtab;
	const struct binary *binary;
	const struct symtab *functions;
	VEC(struct relocation) slots; /* by address */
	VEC(struct stub) stubs;
};

static const struct {
	u16 machine;
	u8 header_size, stub_size;
} layouts[] = {
	{ EM_386, 16, 16 },
	{ EM_ARM, 20, 12 },
	{ EM_RISCV, 32, 16 },
	{ EM_S390, 32, 32 },
};

static void read_slots(struct plt *plt, const char *section_name, bool needs_symbol)
{
	const struct section *table = binary__section(plt->binary, section_name);
	struct relocation slot;

	for (size_t i = 0; binary__get_relocation(plt->binary, table, i, &slot); i++)
		if (slot.symbol || !needs_symbol)
			vec__push(&plt->slots, slot);
}

/* The slot of an IFUNC has no symbol, and its addend is the address of the resolver. */
static const char *get_slot_name(const struct plt *plt, const struct relocation *slot)
{
	const struct symbol *ifunc;

	if (slot->symbol)
		return binary__symbol(plt->binary, &plt->binary->dynsym, slot->symbol).name;
	ifunc = symtab__find(plt->functions, slot->addend);
	return ifunc && ifunc->start == slot->addend ? ifunc->mangled : "";
}

static void add_stub(struct plt *plt, const struct section *section, u64 offset, u64 size,
		     const struct relocation *slot)
{
	const char *name = get_slot_name(plt, slot);
	struct arena *names = &plt->symtab->names;

	name = name[0] ? arena__printf(names, "%.4096s" PLT_SUFFIX, name) :
			 arena__printf(names, "offset_%#" PRIx64 PLT_SUFFIX,
				       section->file_offset + offset);
	vec__push(&plt->stubs, (struct stub){ section->address + offset, size, name });
}

static const struct relocation *find_slot(const struct plt *plt, u64 address)
{
	const struct relocation *slot =
		search__floor(plt->slots.at, plt->slots.nr, address, address);

	return slot && slot->address == address ? slot : NULL;
}

static bool skip_bytes(struct cursor *code, const char *bytes)
{
	return code->left >= strlen(bytes) && !memcmp(code->at, bytes, strlen(bytes)) &&
	       cursor__bytes(code, strlen(bytes));
}

static void decode_x86_64(struct plt *plt, const struct section *section)
{
	bool is_short =
		section->entry_size == 8 || (!section->entry_size && section->alignment == 8);
	u64 size = is_short ? 8 : 16;

	for (u64 offset = 0; offset + size <= section->size; offset += size) {
		struct cursor code = cursor__over(section->data + offset, size, plt->binary->swap);
		const struct relocation *slot;
		s32 distance;

		skip_bytes(&code, X86_ENDBR64);
		if (skip_bytes(&code, X86_MOV_R11D)) /* mold passes the stub's number so */
			cursor__u32(&code);
		skip_bytes(&code, X86_BND);
		if (!skip_bytes(&code, X86_JMP_RIPREL))
			continue;
		distance = (s32)cursor__u32(&code);
		slot = find_slot(plt, section->address + offset + size - code.left + distance);
		if (slot)
			add_stub(plt, section, offset, size, slot);
	}
}

static u32 a64_word(const struct section *section, u64 offset)
{
	return load_u32(section->data + offset, HOST_IS_BIG_ENDIAN);
}

static void decode_aarch64(struct plt *plt, const struct section *section)
{
	for (u64 offset = 0; offset + 8 <= section->size; offset += 4) {
		u32 adrp = a64_word(section, offset), ldr = a64_word(section, offset + 4);
		u64 pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), start = offset;
		const struct relocation *slot;

		if ((adrp & 0x9f00001f) != A64_ADRP_X16 || (ldr & 0xffc003ff) != A64_LDR_X17)
			continue;
		pages = (pages ^ BIT(20)) - BIT(20) + ((section->address + offset) >> 12);
		slot = find_slot(plt, (pages << 12) + 8 * (ldr >> 10 & 0xfff));
		if (offset && a64_word(section, offset - 4) == A64_BTI_C)
			start -= 4;
		/* The longest stubs have 6 instructions; the next one cuts a shorter stub off. */
		if (slot)
			add_stub(plt, section, start, min(24, section->size - start), slot);
	}
}

static void name_stubs_by_order(struct plt *plt, const struct section *section)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		u64 size = layouts[i].stub_size, header = section->size - plt->slots.nr * size;

		if (layouts[i].machine != plt->binary->machine ||
		    (header && header != layouts[i].header_size))
			continue;
		for (size_t n = 0; n < plt->slots.nr; n++)
			add_stub(plt, section, header + n * size, size, &plt->slots.at[n]);
	}
}

static void read_section(struct plt *plt, const char *name)
{
	const struct section *section = binary__section(plt->binary, name);

	if (!section || !section->data || !(section->flags & SHF_EXECINSTR))
		return;
	/* The header and lazy binding's code go by the section's name. */
	vec__push(&plt->stubs, (struct stub){ section->address, section->size, name });
	if (plt->binary->machine == EM_X86_64)
		decode_x86_64(plt, section);
	else if (plt->binary->machine == EM_AARCH64)
		decode_aarch64(plt, section);
	else if (!strcmp(name, binary__section(plt->binary, ".plt.sec") ? ".plt.sec" : ".plt"))
		name_stubs_by_order(plt, section);
}

void symtab__read_plt(struct symtab *symtab, const struct binary *binary,
		      const struct symtab *functions)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct plt plt = { symtab, binary, functions };

	read_slots(&plt, ".rela.plt", false);
	read_slots(&plt, ".rel.plt", false);
	if (binary->machine == EM_X86_64 && binary__section(binary, ".plt.got"))
		read_slots(&plt, ".rela.dyn", true);
	vec__sort_by(&plt.slots, address);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		read_section(&plt, sections[i]);
	vec__sort_by(&plt.stubs, start);
	vec__for_each(stub, &plt.stubs)
		if (stub == &vec__last(&plt.stubs) || stub[1].start != stub->start)
			symtab__append(symtab, stub->start, stub->size, stub->name);
	vec__exit(&plt.slots);
	vec__exit(&plt.stubs);
}
