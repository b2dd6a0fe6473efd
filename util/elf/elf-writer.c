// SPDX-License-Identifier: GPL-2.0-only
/* The image has the ELF header, the program headers, the section headers, then the sections. */
#include "util/elf/elf-writer.h"

#define SECTION_ALIGNMENT 8

struct elf_writer {
	const struct binary *layout;
	struct buf *out;
	size_t word_size; /* of an address or an offset */
	bool is_big_endian;
	size_t header_size, segment_entry_size, section_entry_size;
};

static void add_number(struct elf_writer *writer, u64 value, size_t size)
{
	buf__add_le(writer->out,
		    writer->is_big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value,
		    size);
}

static void add_word(struct elf_writer *writer, u64 value)
{
	add_number(writer, value, writer->word_size);
}

static void add_header(struct elf_writer *writer, size_t nr_sections)
{
	const struct binary *layout = writer->layout;
	const u8 identity[EI_NIDENT] = { ELFMAG0,
					 ELFMAG1,
					 ELFMAG2,
					 ELFMAG3,
					 layout->is_64_bit ? ELFCLASS64 : ELFCLASS32,
					 writer->is_big_endian ? ELFDATA2MSB : ELFDATA2LSB,
					 EV_CURRENT };
	bool is_extended = nr_sections >= SHN_LORESERVE;

	buf__add(writer->out, identity, sizeof(identity));
	add_number(writer, layout->type, 2);
	add_number(writer, layout->machine, 2);
	add_number(writer, EV_CURRENT, 4);
	add_word(writer, 0); /* e_entry */
	add_word(writer, layout->segments.nr ? writer->header_size : 0);
	add_word(writer, writer->header_size + layout->segments.nr * writer->segment_entry_size);
	add_number(writer, 0, 4); /* e_flags */
	add_number(writer, writer->header_size, 2);
	add_number(writer, writer->segment_entry_size, 2);
	add_number(writer, layout->segments.nr, 2);
	add_number(writer, writer->section_entry_size, 2);
	add_number(writer, is_extended ? 0 : nr_sections, 2);
	add_number(writer, is_extended ? SHN_XINDEX : nr_sections - 1, 2);
}

static void add_segment_header(struct elf_writer *writer, const struct segment *segment)
{
	add_number(writer, segment->type, 4);
	if (writer->layout->is_64_bit)
		add_number(writer, segment->flags, 4);
	add_word(writer, segment->file_offset);
	add_word(writer, segment->address);
	add_word(writer, segment->address);
	add_word(writer, segment->file_size);
	add_word(writer, segment->size);
	if (!writer->layout->is_64_bit)
		add_number(writer, segment->flags, 4);
	add_word(writer, segment->alignment);
}

static void add_section_header(struct elf_writer *writer, const struct section *section,
			       u64 name_offset, u64 file_offset)
{
	add_number(writer, name_offset, 4);
	add_number(writer, section->data || !section->type ? section->type : SHT_NOBITS, 4);
	add_word(writer, section->flags);
	add_word(writer, section->address);
	add_word(writer, file_offset);
	add_word(writer, section->size);
	add_number(writer, section->link, 4);
	add_number(writer, section->info, 4);
	add_word(writer, section->alignment);
	add_word(writer, section->entry_size);
}

/* Appends the header of @section to the output, and its bytes to @content, which is at @base. */
static void add_section(struct elf_writer *writer, const struct section *section, u64 name_offset,
			struct buf *content, u64 base)
{
	buf__repeat(content, 0, (long)(-(base + content->size) % SECTION_ALIGNMENT));
	add_section_header(writer, section, name_offset, base + content->size);
	if (section->data)
		buf__add(content, section->data, section->size);
}

void elf__write(const struct binary *layout, struct buf *out)
{
	const bool is_64_bit = layout->is_64_bit;
	struct elf_writer writer = {
		layout,
		out,
		is_64_bit ? 8 : 4,
		layout->swap != HOST_IS_BIG_ENDIAN,
		is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr),
		is_64_bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr),
		is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr),
	};
	struct buf content __cleanup(buf__exit) = {};
	struct buf names __cleanup(buf__exit) = {};
	const size_t nr_sections = layout->sections.nr + 1;
	struct section null_section = {};
	u64 base;

	add_header(&writer, nr_sections);
	vec__for_each(segment, &layout->segments)
		add_segment_header(&writer, segment);
	base = out->size + nr_sections * writer.section_entry_size;
	if (nr_sections >= SHN_LORESERVE)
		null_section = (struct section){ .size = nr_sections, .link = nr_sections - 1 };
	add_section_header(&writer, &null_section, 0, 0);
	buf__add(&names, "\0.shstrtab", sizeof("\0.shstrtab"));
	for (size_t i = 1; i < layout->sections.nr; i++) {
		const struct section *section = &layout->sections.at[i];

		add_section(&writer, section, names.size, &content, base);
		buf__add(&names, section->name, strlen(section->name) + 1);
	}
	add_section(&writer,
		    &(struct section){
			    .size = names.size, .data = (u8 *)names.data, .type = SHT_STRTAB },
		    1, &content, base);
	buf__add(out, content.data, content.size);
}
