// SPDX-License-Identifier: GPL-2.0-only
/*
 * The loader needs no section headers. It finds the dynamic symbols through the PT_DYNAMIC segment,
 * and an unwinder finds .eh_frame through PT_GNU_EH_FRAME. So do we, and we describe the results as
 * sections so that no other code has a special case.
 */
#include "util/elf/missing-headers.h"

#include "util/elf/fde-table.h"

/* A real file has about four. The limit keeps the search for a symbol's section quick. */
#define MAX_LOADED_SECTIONS 64

/* Returns the bytes from @address to the end of its segment; none if @address is 0 or unmapped. */
static struct cursor get_loaded_bytes(const struct binary *binary, u64 address)
{
	u64 size = 0;
	const u8 *bytes = address ? binary__bytes_at(binary, address, &size) : NULL;

	return cursor__over(bytes, size, binary->swap);
}

/* Returns the value of the dynamic entry @tag, or 0. */
static u64 find_dynamic_value(const struct binary *binary, u64 tag)
{
	size_t word_size = binary->is_64_bit ? 8 : 4;
	struct cursor entries = {};

	vec__for_each(segment, &binary->segments)
		if (segment->type == PT_DYNAMIC && !entries.left)
			entries = get_loaded_bytes(binary, segment->address);
	for (u64 entry_tag; (entry_tag = cursor__word(&entries, word_size));) {
		u64 value = cursor__word(&entries, word_size);

		if (entry_tag == tag)
			return value;
	}
	return 0;
}

/* The last symbol ends the chain of the last bucket. A chain's last word is odd. */
static u64 count_gnu_hash_symbols(const struct binary *binary, struct cursor table)
{
	u32 nr_buckets = cursor__u32(&table), first_index = cursor__u32(&table);
	u32 nr_filter_words = cursor__u32(&table);
	u64 last_index = 0;

	cursor__u32(&table);
	cursor__array(&table, nr_filter_words, binary->is_64_bit ? 8 : 4);
	for (u32 i = 0; i < nr_buckets && !table.overrun; i++) {
		u64 index = cursor__u32(&table);

		last_index = max(last_index, index);
	}
	if (last_index < first_index)
		return first_index;
	cursor__array(&table, last_index - first_index, sizeof(u32));
	while (!(cursor__u32(&table) & 1) && !table.overrun)
		last_index++;
	return table.overrun ? 0 : last_index + 1;
}

/* Only a hash table tells how many dynamic symbols there are. */
static u64 count_dynamic_symbols(const struct binary *binary)
{
	struct cursor table = get_loaded_bytes(binary, find_dynamic_value(binary, DT_GNU_HASH));

	if (table.left)
		return count_gnu_hash_symbols(binary, table);
	table = get_loaded_bytes(binary, find_dynamic_value(binary, DT_HASH));
	cursor__u32(&table);
	return cursor__u32(&table);
}

/* The section has at most @size bytes, and is empty if @address is not in the file. */
static void add_section(struct binary *binary, const char *name, u32 type, u64 address, u64 size)
{
	struct cursor bytes = get_loaded_bytes(binary, address);

	*vec__add(&binary->sections) = (struct section){
		.name = name,
		.address = address,
		.size = min(size, bytes.left),
		.file_offset = bytes.at ? bytes.at - binary->image : 0,
		.data = bytes.at,
		.type = type,
	};
}

static void add_loaded_section(struct binary *binary, const struct segment *segment)
{
	u64 size = 0;
	const u8 *bytes = binary__bytes_at(binary, segment->address, &size);

	*vec__add(&binary->sections) = (struct section){
		.name = segment->flags & PF_X ? ".text" : ".data",
		.address = segment->address,
		.size = segment->size,
		.file_offset = segment->file_offset,
		.flags = SHF_ALLOC | (segment->flags & PF_X ? SHF_EXECINSTR : 0),
		.data = size >= segment->size ? bytes : NULL,
		.type = SHT_PROGBITS,
	};
}

void binary__derive_sections(struct binary *binary)
{
	size_t symbol_size = gelf_fsize(binary->elf, ELF_T_SYM, 1, EV_CURRENT);
	u64 nr_symbols = count_dynamic_symbols(binary);
	const struct section *symbols;

	binary->has_derived_sections = true;
	binary->sections.nr = 0;
	add_section(binary, "", SHT_NULL, 0, 0);
	vec__for_each(segment, &binary->segments)
		if (segment->type == PT_LOAD && binary->sections.nr < MAX_LOADED_SECTIONS)
			add_loaded_section(binary, segment);
	add_section(binary, ".eh_frame", SHT_PROGBITS, binary__find_eh_frame_address(binary),
		    UINT64_MAX);
	add_section(binary, ".gnu.version", SHT_GNU_versym, find_dynamic_value(binary, DT_VERSYM),
		    nr_symbols * sizeof(GElf_Versym));
	add_section(binary, ".dynstr", SHT_STRTAB, find_dynamic_value(binary, DT_STRTAB),
		    find_dynamic_value(binary, DT_STRSZ));
	add_section(binary, ".dynsym", SHT_DYNSYM, find_dynamic_value(binary, DT_SYMTAB),
		    nr_symbols * symbol_size);
	symbols = &vec__last(&binary->sections);
	nr_symbols = symbols->size / symbol_size;
	binary->dynsym.strings = symbols - 1;
	if (nr_symbols)
		binary->dynsym.data = elf_getdata_rawchunk(binary->elf, (s64)symbols->file_offset,
							   nr_symbols * symbol_size, ELF_T_SYM);
	binary->dynsym.nr = binary->dynsym.data ? nr_symbols : 0;
}

void binary__derive_segments(struct binary *binary)
{
	vec__for_each(section, &binary->sections)
		if ((section->flags & SHF_ALLOC) && section->data)
			*vec__add(&binary->segments) = (struct segment){
				.address = section->address,
				.size = section->size,
				.file_offset = section->file_offset,
				.file_size = section->size,
				.alignment = section->alignment,
				.type = PT_LOAD,
				.flags = PF_R | (section->flags & SHF_EXECINSTR ? PF_X : 0),
			};
}
