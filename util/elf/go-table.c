// SPDX-License-Identifier: GPL-2.0-only
/*
 * The table (pclntab) starts with a magic number, two zeros, the alignment of instructions and the
 * size of a word. Words follow, by version:
 *
 *	1.2	function count. The index follows, and all offsets are from the table's start.
 *	1.16	function count, file count, and the offsets of five parts: names, compilation
 *		units, files, pc-value tables, and the index with the function records.
 *	1.18	likewise, with the start of the text as the third word. Entry addresses became
 *		32-bit offsets from there. Since 1.26 that word is 0, so we read moduledata.
 *
 * The index has an entry address and a record offset for each function, and then the end address.
 */
#include "util/elf/go-table.h"

/* A program may embed other programs, with their tables. */
#define MAX_CANDIDATES 16
#define MAX_NOTES_SIZE KiB

/* Indexes of words in moduledata, which starts with the address of the table. */
#define MODULE_TEXT		  22
#define MODULE_FUNCTION_DATA_1_18 38
#define MODULE_FUNCTION_DATA_1_20 40

/* Bounds the time for a corrupt table, in which all functions may share one long pc-value table. */
#define MAX_FRAME_SIZES_SIZE (4 * KiB)

static const u32 magic_numbers[] = {
	[GO_1_2] = 0xfffffffb,
	[GO_1_16] = 0xfffffffa,
	[GO_1_18] = 0xfffffff0,
	[GO_1_20] = 0xfffffff1,
};

static size_t get_word_size(const struct binary *binary)
{
	return binary->is_64_bit ? 8 : 4;
}

static struct cursor skip_bytes(struct cursor cursor, u64 size)
{
	cursor__bytes(&cursor, size);
	return cursor;
}

/* Returns no bytes unless @segment is loaded from the file. */
static struct cursor get_segment_bytes(const struct binary *binary, const struct segment *segment)
{
	struct cursor rest = skip_bytes(cursor__over(binary->image, binary->size, binary->swap),
					segment->file_offset);

	return cursor__slice(&rest, segment->type == PT_LOAD ? segment->file_size : 0);
}

/* Sets the one of *@address and *@value that is 0, from a relocation that has the other. */
static void search_relocations(const struct binary *binary, u64 *address, u64 *value)
{
	struct relocation entry;

	vec__for_each(section, &binary->sections)
		for (size_t i = 0; section->type == SHT_RELA && !(*address && *value) &&
				   binary__get_relocation(binary, section, i, &entry);
		     i++)
			if (*address ? entry.address == *address : entry.addend == *value) {
				*address = entry.address;
				*value = entry.addend;
			}
}

/* In a position-independent file, some linkers store a pointer only in its relocation. */
static u64 read_pointer(const struct binary *binary, u64 address)
{
	u64 size = 0;
	const u8 *bytes = binary__bytes_at(binary, address, &size);
	struct cursor cursor = cursor__over(bytes, size, binary->swap);
	u64 value = cursor__word(&cursor, get_word_size(binary));

	search_relocations(binary, &address, &value);
	return value;
}

/* Returns the address of moduledata, the only variable that points to the table, or 0. */
static u64 find_module(const struct binary *binary, u64 table_address)
{
	u64 module = 0;

	vec__for_each(segment, &binary->segments) {
		struct cursor cursor = get_segment_bytes(binary, segment);

		while ((segment->flags & PF_W) && cursor.left && !module) {
			u64 address = segment->address + segment->file_size - cursor.left;

			if (cursor__word(&cursor, get_word_size(binary)) == table_address)
				module = address;
		}
	}
	search_relocations(binary, &module, &table_address);
	return module;
}

/* Returns false if the table at @table_address is not that of the program, but only data in it. */
static bool read_module(struct go_table *table, const struct binary *binary, u64 table_address)
{
	u64 module = find_module(binary, table_address), word_size = get_word_size(binary),
	    size = 0;
	u64 index =
		table->version == GO_1_18 ? MODULE_FUNCTION_DATA_1_18 : MODULE_FUNCTION_DATA_1_20;
	const u8 *bytes;

	if (!module || table->version < GO_1_18)
		return module;
	table->text_start = read_pointer(binary, module + MODULE_TEXT * word_size);
	bytes = binary__bytes_at(binary, read_pointer(binary, module + index * word_size), &size);
	table->function_data = cursor__over(bytes, size, binary->swap);
	return table->text_start;
}

static bool read_prefix(struct go_table *table, struct cursor *header, size_t word_size)
{
	u32 magic = cursor__u32(header);
	const u8 *rest = cursor__bytes(header, 4);

	if (!rest || rest[0] || rest[1] || rest[3] != word_size ||
	    (rest[2] != 1 && rest[2] != 2 && rest[2] != 4))
		return false;
	for (enum go_version version = 0; version < ARRAY_SIZE(magic_numbers); version++) {
		if (magic != magic_numbers[version])
			continue;
		*table = (struct go_table){ .version = version,
					    .field_size = version >= GO_1_18 ? 4 : word_size,
					    .instruction_alignment = rest[2] };
		return true;
	}
	return false;
}

static bool read_header(struct go_table *table, struct cursor all, size_t word_size)
{
	struct cursor header = all;

	if (!read_prefix(table, &header, word_size))
		return false;
	table->nr_functions = cursor__word(&header, word_size);
	table->index = header;
	table->names = table->pc_values = table->records = all;
	if (table->version >= GO_1_16) {
		struct cursor *parts[] = { &table->names, &table->units, &table->files,
					   &table->pc_values, &table->index };

		cursor__array(&header, table->version >= GO_1_18 ? 2 : 1, word_size);
		for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
			*parts[i] = skip_bytes(all, cursor__word(&header, word_size));
		table->records = table->index;
		/* Each part ends where the next one starts. */
		for (size_t i = 0; i + 1 < ARRAY_SIZE(parts); i++)
			*parts[i] = cursor__slice(parts[i], parts[i]->left - parts[i + 1]->left);
	}
	return !header.overrun && table->names.left && table->nr_functions &&
	       table->nr_functions <= table->index.left / table->field_size / 2;
}

/* Go's linker writes a note of type 4 from "Go", unless its build-id is turned off. */
static bool is_go_binary(const struct binary *binary)
{
	vec__for_each(segment, &binary->segments) {
		u64 size = 0;
		const u8 *notes = segment->type == PT_NOTE ?
					  binary__bytes_at(binary, segment->address, &size) :
					  NULL;

		if (notes &&
		    memmem(notes, min(size, min(segment->file_size, MAX_NOTES_SIZE)), "Go\0", 4))
			return true;
	}
	return binary__section(binary, ".go.buildinfo");
}

/*
 * The table has no section of its own if an external linker made a position-independent file, or if
 * the section headers are gone.
 */
static bool search_segments(struct go_table *table, const struct binary *binary)
{
	unsigned int nr_candidates = 0;

	vec__for_each(segment, &binary->segments) {
		struct cursor rest = get_segment_bytes(binary, segment);

		for (u64 address = segment->address; rest.left && nr_candidates < MAX_CANDIDATES;
		     address += 4, cursor__u32(&rest)) {
			if (!read_header(table, rest, get_word_size(binary)))
				continue;
			if (read_module(table, binary, address))
				return true;
			nr_candidates++;
		}
	}
	return false;
}

bool go_table__open(struct go_table *table, const struct binary *binary)
{
	const struct section *section = binary__section(binary, ".gopclntab") ?:
						binary__section(binary, ".data.rel.ro.gopclntab");

	if (section && section->data &&
	    read_header(table, cursor__over(section->data, section->size, binary->swap),
			get_word_size(binary)))
		return read_module(table, binary, section->address);
	return is_go_binary(binary) && search_segments(table, binary);
}

/* A position in a pc-value table: @value holds up to @end, an offset from the function's start. */
struct pc_values {
	struct cursor cursor;
	u64 end;
	u32 value;
};

/* The offset 0 stands for no table. */
static struct pc_values open_pc_values(const struct go_table *table, u32 offset)
{
	return (struct pc_values){ skip_bytes(table->pc_values, offset ?: UINT64_MAX),
				   .value = -1 };
}

/*
 * Each entry is two varints: a zigzag-encoded change of the value, and a count of instruction
 * units. A change of 0 ends the table, except in its first entry.
 */
static bool advance_pc_values(const struct go_table *table, struct pc_values *values)
{
	u32 change = cursor__uleb(&values->cursor);

	if (!change && values->end)
		return false;
	values->value += (change >> 1) ^ -(change & 1);
	values->end += cursor__uleb(&values->cursor) * table->instruction_alignment;
	return !values->cursor.overrun;
}

s32 go_table__find_value(const struct go_table *table, u32 offset, u64 pc_offset)
{
	struct pc_values values = open_pc_values(table, offset);

	while (advance_pc_values(table, &values))
		if (pc_offset < values.end)
			return (s32)values.value;
	return -1;
}

/* Returns the size of the code that the table of frame sizes at @offset covers, or 0. */
static u64 measure_code(const struct go_table *table, u32 offset)
{
	struct pc_values values = open_pc_values(table, offset);

	values.cursor.left = min(values.cursor.left, MAX_FRAME_SIZES_SIZE);
	while (advance_pc_values(table, &values))
		;
	return values.cursor.overrun ? 0 : values.end;
}

static struct cursor get_index_entry(const struct go_table *table, u64 index)
{
	return skip_bytes(table->index, 2 * index * table->field_size);
}

bool go_table__get_function(const struct go_table *table, u64 index, struct go_function *function)
{
	struct cursor entry = get_index_entry(table, index), *record = &function->record;
	u64 start = cursor__word(&entry, table->field_size);
	u64 record_offset = cursor__word(&entry, table->field_size);
	u64 end = cursor__word(&entry, table->field_size), size;

	/* A record starts with the entry address, the name, and two fields that we do not need. */
	*record = skip_bytes(table->records, record_offset);
	cursor__word(record, table->field_size);
	function->name_offset = cursor__u32(record);
	cursor__array(record, 2, sizeof(u32));
	function->frame_sizes = cursor__u32(record);
	/* The distance to the next function includes the padding between the two. */
	size = measure_code(table, function->frame_sizes);
	function->start = table->text_start + start;
	function->size = size && size < end - start ? size : end - start;
	return !entry.overrun && !record->overrun && start < end &&
	       function->name_offset < table->names.left;
}

bool go_table__find_function(const struct go_table *table, u64 address,
			     struct go_function *function)
{
	u64 low = 0, high = table->nr_functions;

	while (high - low > 1) {
		u64 middle = low + (high - low) / 2;
		struct cursor entry = get_index_entry(table, middle);

		if (table->text_start + cursor__word(&entry, table->field_size) <= address)
			low = middle;
		else
			high = middle;
	}
	return go_table__get_function(table, low, function) &&
	       address - function->start < function->size;
}

s32 go_table__find_frame_size(const struct go_table *table, u64 address)
{
	struct go_function function;

	if (!go_table__find_function(table, address, &function))
		return -1;
	return go_table__find_value(table, function.frame_sizes, address - function.start);
}
