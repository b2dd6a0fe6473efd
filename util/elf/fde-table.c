// SPDX-License-Identifier: GPL-2.0-only
/*
 * .eh_frame and .debug_frame are lists of entries, each of which starts with a length and an id. A
 * compiler writes one frame description entry (FDE) for each function or cold part of one. Its id
 * leads to a common information entry (CIE), which says how to read the FDE:
 *
 *			id of a CIE	id of an FDE			addresses
 *	.eh_frame	0		the distance back to the CIE	encoded as the CIE says
 *	.debug_frame	all ones	the offset of the CIE		absolute
 *
 * The linker lists the FDEs of .eh_frame by address in .eh_frame_hdr, so a lookup there reads only
 * one FDE, however large the binary is. Any other section is indexed when it is opened.
 *
 * libdw's reader serves one thread at a time, and does not return the range of an FDE.
 */
#include "util/elf/fde-table.h"

#include <dwarf.h>

#include "util/base/search.h"
#include "util/base/sort.h"
#include "util/elf/compressed-section.h"

#define FORMAT_MASK 0x0f
#define BASE_MASK   0x70
/* A real one has about 20 bytes. It is read again for each of its FDEs. */
#define MAX_CIE_SIZE KiB

struct fde_position {
	u64 start, offset;
};

static u64 read_encoded(const struct fde_table *table, struct cursor *cursor, u8 encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return cursor__word(cursor, table->word_size);
	case DW_EH_PE_uleb128:
		return cursor__uleb(cursor);
	case DW_EH_PE_sleb128:
		return cursor__sleb(cursor);
	case DW_EH_PE_udata2:
		return cursor__u16(cursor);
	case DW_EH_PE_sdata2:
		return (s16)cursor__u16(cursor);
	case DW_EH_PE_udata4:
		return cursor__u32(cursor);
	case DW_EH_PE_sdata4:
		return (s32)cursor__u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor__u64(cursor);
	default:
		cursor->overrun = true;
		return 0;
	}
}

/* @cursor must be within @table->section. */
static u64 read_address(const struct fde_table *table, struct cursor *cursor, u8 encoding)
{
	u64 field_address = table->address + ((uintptr_t)cursor->at - (uintptr_t)table->section.at);
	u64 value = read_encoded(table, cursor, encoding);

	if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
		return value + field_address;
	cursor->overrun |= (encoding & BASE_MASK) != DW_EH_PE_absptr;
	return value;
}

struct frame_entry {
	struct cursor body; /* after the id */
	u64 cie_offset;	    /* of an FDE */
	u64 next_offset;
	bool is_cie;
};

/* Returns false at the end of the section. */
static bool read_entry(const struct fde_table *table, u64 offset, struct frame_entry *entry)
{
	struct cursor rest = table->section;
	size_t offset_size;
	u64 length, id;

	cursor__bytes(&rest, offset);
	length = cursor__u32(&rest);
	offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
	length = offset_size == 8 ? cursor__u64(&rest) : length;
	offset = table->section.left - rest.left;
	entry->body = cursor__slice(&rest, length);
	entry->next_offset = offset + length;
	id = cursor__word(&entry->body, table->is_debug_frame ? offset_size : 4);
	entry->is_cie = id == (table->is_debug_frame ? UINT64_MAX >> (64 - 8 * offset_size) : 0);
	entry->cie_offset = table->is_debug_frame ? id : offset - id;
	return !entry->body.overrun;
}

/* What a CIE says of the layout of its FDEs. */
struct fde_format {
	u8 encoding; /* of addresses */
	bool has_augmentation_data;
};

/* Each of @letters announces a field of @data, or a property. */
static void read_augmentation(const struct fde_table *table, const char *letters,
			      struct cursor data, struct fde_format *format, struct fde *fde)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			format->encoding = cursor__u8(&data);
		else if (*letters == 'L')
			cursor__u8(&data);
		else if (*letters == 'P')
			read_encoded(table, &data, cursor__u8(&data));
		fde->is_signal_frame |= *letters == 'S';
	}
}

static bool read_cie(const struct fde_table *table, u64 offset, struct fde_format *format,
		     struct fde *fde)
{
	struct frame_entry entry;
	struct cursor *cie = &entry.body, data;
	const char *augmentation;
	u8 version;

	if (!read_entry(table, offset, &entry) || !entry.is_cie || cie->left > MAX_CIE_SIZE)
		return false;
	version = cursor__u8(cie);
	augmentation = cursor__text(cie);
	if (version >= 4)
		cursor__u16(cie); /* the sizes of an address and of a segment selector */
	fde->code_alignment = cursor__uleb(cie);
	fde->data_alignment = cursor__sleb(cie);
	fde->return_register = version > 1 ? cursor__uleb(cie) : cursor__u8(cie);
	fde->is_signal_frame = false;
	*format = (struct fde_format){ DW_EH_PE_absptr, *augmentation == 'z' };
	data = cursor__slice(cie, format->has_augmentation_data ? cursor__uleb(cie) : 0);
	read_augmentation(table, augmentation, data, format, fde);
	fde->initial_instructions = *cie;
	return !cie->overrun;
}

static bool read_fde(const struct fde_table *table, struct frame_entry *entry, struct fde *fde)
{
	struct cursor *body = &entry->body;
	struct fde_format format;

	if (entry->is_cie || !read_cie(table, entry->cie_offset, &format, fde))
		return false;
	fde->range.start = read_address(table, body, format.encoding);
	fde->range.size = read_encoded(table, body, format.encoding);
	if (format.has_augmentation_data)
		cursor__bytes(body, cursor__uleb(body));
	fde->instructions = *body;
	return !body->overrun && fde->range.start + fde->range.size > fde->range.start;
}

/* Code that the linker dropped is described at about address 0, and would hide what is there. */
static void build_index(struct fde_table *table, const struct binary *binary)
{
	u64 first_code = binary__find_first_code(binary);
	struct frame_entry entry;
	struct fde fde;

	for (u64 offset = 0; read_entry(table, offset, &entry); offset = entry.next_offset)
		if (read_fde(table, &entry, &fde) && fde.range.start >= first_code)
			vec__push(&table->own_index,
				  (struct fde_position){ fde.range.start, offset });
	vec__sort_by(&table->own_index, start);
}

/*
 * .eh_frame_hdr has a version, three encodings, the address of .eh_frame, a count, and for each FDE
 * its start and its own address. Sets the index of @table, and returns the address of .eh_frame.
 */
static u64 read_linker_index(struct fde_table *table, const struct binary *binary)
{
	struct fde_table header = { .word_size = binary->is_64_bit ? 8 : 4 };
	u64 address, count, size = 0;
	struct cursor cursor;
	const u8 *encodings;

	vec__for_each(segment, &binary->segments)
		if (segment->type == PT_GNU_EH_FRAME)
			header.address = segment->address;
	encodings = header.address ? binary__bytes_at(binary, header.address, &size) : NULL;
	cursor = header.section = cursor__over(encodings, size, binary->swap);
	if (!cursor__bytes(&cursor, 4))
		return 0;
	address = read_address(&header, &cursor, encodings[1]);
	if (cursor.overrun)
		return 0;
	count = read_encoded(&header, &cursor, encodings[2]);
	table->index_base = header.address;
	if (encodings[3] == (DW_EH_PE_datarel | DW_EH_PE_sdata4) && count <= UINT32_MAX)
		table->linker_index = cursor__slice(&cursor, count * 2 * sizeof(s32));
	return address;
}

u64 binary__find_eh_frame_address(const struct binary *binary)
{
	return read_linker_index(&(struct fde_table){}, binary);
}

static void open_section(struct fde_table *table, const struct binary *binary,
			 const struct section *section)
{
	/* An object file's addresses are in its relocations. */
	if (!section || binary->type == ET_REL)
		return;
	table->section = binary__read_section(binary, section, &table->decompressed);
	table->address = section->address;
	table->word_size = binary->is_64_bit ? 8 : 4;
	if (!table->linker_index.left)
		build_index(table, binary);
}

void fde_table__open_eh_frame(struct fde_table *table, const struct binary *binary)
{
	*table = (struct fde_table){};
	read_linker_index(table, binary);
	open_section(table, binary, binary__section(binary, ".eh_frame"));
}

void fde_table__open_debug_frame(struct fde_table *table, const struct binary *binary)
{
	*table = (struct fde_table){ .is_debug_frame = true };
	open_section(table, binary,
		     binary__section(binary, ".debug_frame") ?:
			     binary__section(binary, ".zdebug_frame"));
}

/* Returns the offset of the last FDE that starts at or before @address. */
static u64 search_linker_index(const struct fde_table *table, u64 address)
{
	const s64 distance = address - table->index_base;
	const bool swap = table->linker_index.swap;
	const u8 *pair = table->linker_index.at;

	for (size_t count = table->linker_index.left / 8; count > 1; count -= count / 2) {
		const u8 *middle = pair + count / 2 * 8;

		pair = (s32)load_u32(middle, swap) <= distance ? middle : pair;
	}
	return table->index_base + (s32)load_u32(pair + 4, swap) - table->address;
}

static u64 search_own_index(const struct fde_table *table, u64 address)
{
	const struct fde_position *position =
		search__floor(table->own_index.at, table->own_index.nr, start, address);

	return position ? position->offset : UINT64_MAX;
}

bool fde_table__find(const struct fde_table *table, u64 address, struct fde *fde)
{
	auto search = table->linker_index.left ? search_linker_index : search_own_index;
	struct frame_entry entry;

	return read_entry(table, search(table, address), &entry) && read_fde(table, &entry, fde) &&
	       address - fde->range.start < fde->range.size;
}

void fde_table__exit(struct fde_table *table)
{
	vec__exit(&table->own_index);
	free(table->decompressed);
}
