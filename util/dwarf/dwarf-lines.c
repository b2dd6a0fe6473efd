// SPDX-License-Identifier: GPL-2.0-only
/*
 * A line table is a list of files and a program. The program steps through the code, and emits a
 * row wherever the line changes. Rows come in sequences, each for one run of addresses.
 *
 * The program is run once, to note its state every few rows. A lookup resumes it from there.
 *
 * libdw's reader does not serve: it rejects a table with a discriminator of over 24 bits, as clang
 * writes for AutoFDO, and it sorts the rows of code that the linker dropped in among the others.
 */
#include "util/dwarf/dwarf-lines.h"

#include <dwarf.h>

#include "util/base/cursor.h"
#include "util/elf/spans.h"

#define ROWS_PER_CHECKPOINT 24

/* A directory or a file. */
struct entry {
	const char *name;
	u64 directory;
	const char *path; /* made on first use */
};

struct entries {
	struct entry *at; /* laid out as a VEC */
	size_t nr;
	size_t cap;
};

/* A row, and what is left of the program after it. */
struct row {
	struct cursor program;
	u64 address;
	u32 file;
	u32 line;
	u32 discriminator;
	bool ends_sequence; /* @address is just past the code */
};

/*
 * What an opcode does, so that most run without a branch, which the CPU could not predict. Only an
 * operand of one or two bytes is taken this way. It is masked before it is added to each register.
 */
struct opcode_effect {
	u16 address_step;
	s16 line_step;
	s8 address_mask, line_mask, file_mask; /* 0 or -1 */
	u8 emits_row : 1;
	u8 has_operand : 1;
	u8 is_irregular : 1; /* it needs run_standard() */
};

struct line_table {
	const struct dwarf_file *file;
	struct arena *arena;
	const char *base; /* where the compiler ran, or NULL */
	struct entries directories, files;
	struct cursor program;
	const struct spans *checkpoints; /* NULL until the first lookup */
	/* The last lookup. One for a higher address under its checkpoint resumes from its row. */
	const struct row *last_checkpoint;
	struct row last_row;
	u64 last_address;

	u16 version;
	u8 offset_size;
	u8 address_unit;
	u8 first_special;
	const u8 *nr_operands;		   /* of each standard opcode, from 1 */
	struct opcode_effect effects[256]; /* by opcode */
};

static const char *text_at(struct cursor strings, u64 offset)
{
	cursor__bytes(&strings, offset);
	return cursor__text(&strings);
}

/* Reads one field of a DWARF 5 entry, as text or as a number. */
static u64 read_field(const struct line_table *table, struct cursor *header, u64 form,
		      const char **text)
{
	switch (form) {
	case DW_FORM_string:
		*text = cursor__text(header);
		return 0;
	case DW_FORM_line_strp:
		*text = text_at(table->file->line_strings,
				cursor__word(header, table->offset_size));
		return 0;
	case DW_FORM_strp:
		*text = text_at(table->file->strings, cursor__word(header, table->offset_size));
		return 0;
	case DW_FORM_udata:
		return cursor__uleb(header);
	case DW_FORM_data1:
		return cursor__u8(header);
	case DW_FORM_data2:
		return cursor__u16(header);
	case DW_FORM_data4:
		return cursor__u32(header);
	case DW_FORM_data8:
		return cursor__u64(header);
	case DW_FORM_data16:
		cursor__bytes(header, 16);
		return 0;
	case DW_FORM_block:
		cursor__bytes(header, cursor__uleb(header));
		return 0;
	}
	header->overrun = true;
	return 0;
}

/* DWARF 5 first lists the content and form of each field. */
static void read_described_entries(const struct line_table *table, struct cursor *header,
				   struct entries *entries)
{
	u8 nr_fields = cursor__u8(header);
	struct cursor description = *header;

	for (int i = 0; i < 2 * nr_fields; i++)
		cursor__uleb(header);
	for (u64 nr = cursor__uleb(header); nr && nr_fields && !header->overrun; nr--) {
		struct cursor fields = description;
		struct entry entry = {};

		for (int i = 0; i < nr_fields; i++) {
			const char *text = NULL;
			u64 content = cursor__uleb(&fields);
			u64 number = read_field(table, header, cursor__uleb(&fields), &text);

			if (content == DW_LNCT_path)
				entry.name = text;
			else if (content == DW_LNCT_directory_index)
				entry.directory = number;
		}
		if (!header->overrun)
			vec__push(entries, entry);
	}
}

/* Before that, entries count from 1 and end with an empty name. */
static void read_plain_entries(struct cursor *header, struct entries *entries, bool are_files)
{
	const char *name;

	vec__push(entries, (struct entry){});
	while (*(name = cursor__text(header))) {
		vec__push(entries, (struct entry){ name, are_files ? cursor__uleb(header) : 0 });
		if (are_files) {
			cursor__uleb(header); /* time */
			cursor__uleb(header); /* size */
		}
	}
}

static void read_entries(struct line_table *table, struct cursor *header, struct entries *entries)
{
	struct entries list = {};

	if (table->version >= 5)
		read_described_entries(table, header, &list);
	else
		read_plain_entries(header, &list, entries == &table->files);
	entries->at = arena__copy(table->arena, list.at, list.nr * sizeof(*list.at));
	entries->nr = list.nr;
	vec__exit(&list);
}

static struct opcode_effect describe_standard_opcode(const struct line_table *table, u8 opcode)
{
	switch (opcode) {
	case DW_LNS_copy:
		return (struct opcode_effect){ .emits_row = true };
	case DW_LNS_advance_pc:
		return (struct opcode_effect){ .has_operand = true, .address_mask = -1 };
	case DW_LNS_advance_line:
		return (struct opcode_effect){ .has_operand = true, .line_mask = -1 };
	case DW_LNS_set_file:
		return (struct opcode_effect){ .has_operand = true, .file_mask = -1 };
	case DW_LNS_const_add_pc:
		return (struct opcode_effect){ .address_step = table->effects[255].address_step };
	case 0: /* run_regular() knows one extended opcode */
		return (struct opcode_effect){};
	case DW_LNS_fixed_advance_pc:
		return (struct opcode_effect){ .is_irregular = true };
	default:
		return (struct opcode_effect){ .has_operand = !!table->nr_operands[opcode - 1],
					       .is_irregular = table->nr_operands[opcode - 1] > 1 };
	}
}

/* A special opcode encodes an address increment and a line increment. */
static void list_opcodes(struct line_table *table, s8 line_base, u8 line_range)
{
	for (int i = 0; i + table->first_special < 256; i++)
		table->effects[i + table->first_special] =
			(struct opcode_effect){ i / line_range * table->address_unit,
						line_base + i % line_range, .emits_row = true };
	for (u8 opcode = 0; opcode < table->first_special; opcode++)
		table->effects[opcode] = describe_standard_opcode(table, opcode);
}

/* Returns the program, which is empty if the header is not sound. */
static struct cursor read_header(struct line_table *table, struct cursor section)
{
	u64 size = cursor__u32(&section);
	struct cursor unit, header;
	u8 line_base, line_range;

	table->offset_size = size == DWARF3_LENGTH_64_BIT ? 8 : 4;
	unit = cursor__slice(&section, table->offset_size == 8 ? cursor__u64(&section) : size);
	table->version = cursor__u16(&unit);
	if (table->version < 2 || table->version > 5)
		return (struct cursor){};
	if (table->version >= 5)
		cursor__u16(&unit); /* the sizes of an address and a segment */
	header = cursor__slice(&unit, cursor__word(&unit, table->offset_size));
	table->address_unit = cursor__u8(&header);
	if (table->version >= 4)
		cursor__u8(&header); /* operations in a VLIW instruction */
	cursor__u8(&header);	     /* whether rows are statements */
	line_base = cursor__u8(&header);
	line_range = cursor__u8(&header);
	table->first_special = cursor__u8(&header);
	table->nr_operands = cursor__bytes(&header, table->first_special - 1);
	read_entries(table, &header, &table->directories);
	read_entries(table, &header, &table->files);
	if (header.overrun || !line_range)
		return (struct cursor){};
	list_opcodes(table, (s8)line_base, line_range);
	return unit;
}

static void run_extended(struct row *row)
{
	struct cursor operands = cursor__slice(&row->program, cursor__uleb(&row->program));

	switch (cursor__u8(&operands)) {
	case DW_LNE_end_sequence:
		row->ends_sequence = true;
		break;
	case DW_LNE_set_address:
		row->address = cursor__word(&operands, operands.left);
		break;
	case DW_LNE_set_discriminator:
		row->discriminator = cursor__uleb(&operands);
		break;
	}
}

/* Returns whether the opcode emits a row. */
static bool run_standard(const struct line_table *table, u8 opcode, struct row *row)
{
	switch (opcode) {
	case 0:
		run_extended(row);
		return row->ends_sequence;
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		row->address += cursor__uleb(&row->program) * table->address_unit;
		break;
	case DW_LNS_const_add_pc:
		row->address += table->effects[255].address_step;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor__u16(&row->program);
		break;
	case DW_LNS_advance_line:
		row->line += (u32)cursor__sleb(&row->program);
		break;
	case DW_LNS_set_file:
		row->file = cursor__uleb(&row->program);
		break;
	default:
		for (u8 nr = table->nr_operands[opcode - 1]; nr;)
			nr -= !(cursor__u8(&row->program) & 0x80);
	}
	return false;
}

/* The first 4 bytes of DW_LNE_set_discriminator with an operand of one byte, and their mask. */
#define DISCRIMINATOR_WORD (2 << 8 | DW_LNE_set_discriminator << 16)
#define DISCRIMINATOR_MASK 0x80ffffff

/*
 * Runs regular opcodes until @count rows have been emitted, and returns how many are left to emit.
 * It reads 4 bytes at a time, so it leaves the program's last 3 bytes.
 */
static u32 run_regular(const struct line_table *table, struct row *row, u32 count)
{
	const u8 *at = row->program.at, *end = at + row->program.left;
	u32 line = row->line, file = row->file, discriminator = row->discriminator;
	u64 address = row->address;

	while (count && end - at >= 4) {
		const u32 word = load_u32(at, HOST_IS_BIG_ENDIAN);
		const struct opcode_effect effect = table->effects[(u8)word];
		const u32 is_discriminator = (word & DISCRIMINATOR_MASK) == DISCRIMINATOR_WORD;
		const u32 is_long = effect.has_operand & word >> 15;
		const u32 operand = (word >> 8 & 0x7f) | (word >> 9 & 0x3f80 & -is_long);
		const u32 sign = 0x40 << 7 * is_long;

		if (unlikely(effect.is_irregular | (is_long & word >> 23) |
			     (!(u8)word ^ is_discriminator)))
			break;
		address +=
			effect.address_step + (operand & effect.address_mask) * table->address_unit;
		line += effect.line_step + (((operand ^ sign) - sign) & effect.line_mask);
		file ^= (file ^ operand) & effect.file_mask;
		discriminator ^= (discriminator ^ word >> 24) & -is_discriminator;
		count -= effect.emits_row;
		at += 1 + effect.has_operand + is_long + 3 * is_discriminator;
	}
	cursor__bytes(&row->program, at - row->program.at);
	*row = (struct row){ row->program, address, file, line, discriminator };
	return count;
}

/* Returns whether the opcode emits a row. */
static bool run_opcode(const struct line_table *table, struct row *row)
{
	u8 opcode = cursor__u8(&row->program);

	if (opcode < table->first_special)
		return run_standard(table, opcode, row);
	row->address += table->effects[opcode].address_step;
	row->line += table->effects[opcode].line_step;
	return true;
}

/* Moves on by @count rows, or to the end of the sequence. Returns how many rows are missing. */
static u32 skip_rows(const struct line_table *table, struct row *row, u32 count)
{
	while (count && row->program.left && !row->ends_sequence) {
		count = run_regular(table, row, count);
		if (count && row->program.left)
			count -= run_opcode(table, row);
	}
	return count;
}

/* Moves on to the next row, if there is one. Unlike skip_rows(), it sets the discriminator. */
static bool next_row(const struct line_table *table, struct row *row)
{
	if (row->ends_sequence)
		*row = (struct row){ .program = row->program, .file = 1, .line = 1 };
	row->discriminator = 0;
	return !skip_rows(table, row, 1);
}

/* Notes the sequence that starts at @row, and leaves @row at its end. */
static void add_sequence(struct line_table *table, struct row *row, struct span_list *list)
{
	bool was_kept = dwarf_file__has_code(table->file, row->address, row->address + 1);

	while (!row->ends_sequence && row->program.left) {
		struct row first = *row;

		if (!skip_rows(table, row, ROWS_PER_CHECKPOINT - 1) && !row->ends_sequence)
			next_row(table, row);
		if (was_kept && first.address < row->address)
			vec__push(list, (struct code_span){
						first.address, row->address, ~list->nr,
						arena__copy(table->arena, &first, sizeof(first)) });
	}
}

struct line_table *line_table__new(const struct dwarf_file *file, u64 offset, const char *directory,
				   struct arena *arena)
{
	struct line_table *table = arena__new(arena, struct line_table);
	struct cursor section = file->lines;

	table->file = file;
	table->arena = arena;
	table->base = directory;
	cursor__bytes(&section, offset);
	table->program = read_header(table, section);
	return table;
}

static const struct spans *get_checkpoints(struct line_table *table)
{
	struct row row = { .program = table->program, .ends_sequence = true };
	struct span_list list = {};

	if (table->checkpoints)
		return table->checkpoints;
	while (next_row(table, &row))
		add_sequence(table, &row, &list);
	return table->checkpoints = spans__flatten(&list, table->arena);
}

bool line_table__find(struct line_table *table, u64 address, struct inline_level *level)
{
	const struct row *checkpoint = spans__find(get_checkpoints(table), address);
	struct row row, next;

	if (!checkpoint)
		return false;
	row = next = checkpoint == table->last_checkpoint && address >= table->last_address ?
			     table->last_row :
			     *checkpoint;
	/* Of several rows at one address, the last is the one with the instruction. */
	while (next_row(table, &next) && next.address <= address && !next.ends_sequence)
		row = next;
	table->last_checkpoint = checkpoint;
	table->last_row = row;
	table->last_address = address;
	level->file = line_table__path(table, row.file);
	level->line = row.line;
	level->discriminator = row.discriminator;
	return true;
}

static const char *join(struct arena *arena, const char *directory, const char *name)
{
	if (*name == '/' || !directory || !*directory)
		return name;
	return arena__printf(arena, "%s/%s", directory, name);
}

const char *line_table__path(struct line_table *table, u64 index)
{
	struct entry *file = index < table->files.nr ? &table->files.at[index] : NULL;
	const char *directory = NULL;

	if (!file || !file->name)
		return NULL;
	if (file->path)
		return file->path;
	if (file->directory < table->directories.nr)
		directory = table->directories.at[file->directory].name;
	file->path = join(table->arena, directory, file->name);
	/* DWARF 5 lists the compiler's own directory as the first. */
	if (file->directory || !directory)
		file->path = join(table->arena, table->base, file->path);
	return file->path;
}
