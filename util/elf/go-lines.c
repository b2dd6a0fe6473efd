// SPDX-License-Identifier: GPL-2.0-only
/*
 * Source lines and inlined calls from Go's function table, for a binary without DWARF.
 *
 * A function has pc-value tables for the file, the line, and the index of the innermost inlined
 * call. Each call in its inline tree has the callee's name and a "parent pc": an instruction whose
 * own position is the call site. Looking that one up gives the next level.
 */
#include "util/elf/go-table.h"

#define INLINE_INDEX_TABLE 2 /* among a function's pc-value tables */
#define INLINE_TREE_DATA   3 /* among its data */
#define MAX_INLINE_DEPTH   1024

/* The rest of a function's record. */
struct line_tables {
	u32 files, lines, inline_indexes; /* offsets of pc-value tables */
	u32 inline_tree;		  /* an offset in go_table.function_data */
	u32 first_file;			  /* of its compilation unit, in go_table.units */
	u32 function_line;
};

struct inlined_call {
	u32 name_offset, parent_pc, function_line;
};

/* Returns element @index of the u32 array at @cursor, or @fallback if it is too short. */
static u32 get_element(struct cursor cursor, u64 index, u32 fallback)
{
	u32 value;

	cursor__array(&cursor, index, sizeof(u32));
	value = cursor__u32(&cursor);
	return cursor.overrun ? fallback : value;
}

static struct line_tables read_line_tables(const struct go_table *table, struct cursor record)
{
	struct line_tables tables;
	u32 nr_tables, nr_data;

	tables.files = cursor__u32(&record);
	tables.lines = cursor__u32(&record);
	nr_tables = cursor__u32(&record);
	tables.first_file = cursor__u32(&record);
	tables.function_line = table->version >= GO_1_20 ? cursor__u32(&record) : 0;
	cursor__bytes(&record, 3); /* an id, flags and padding */
	nr_data = cursor__u8(&record);
	tables.inline_indexes = get_element(cursor__slice(&record, (u64)nr_tables * sizeof(u32)),
					    INLINE_INDEX_TABLE, 0);
	tables.inline_tree = get_element(cursor__slice(&record, nr_data * sizeof(u32)),
					 INLINE_TREE_DATA, UINT32_MAX);
	return tables;
}

/* Returns NULL unless a string starts at @offset. That test also detects a changed layout. */
static const char *get_string(struct cursor strings, u32 offset)
{
	const char *text;

	if (offset >= strings.left || (offset && strings.at[offset - 1]))
		return NULL;
	cursor__bytes(&strings, offset);
	text = cursor__text(&strings);
	return *text ? text : NULL;
}

static bool read_inlined_call(const struct go_table *table, u32 tree, u32 index,
			      struct inlined_call *call)
{
	bool has_function_line = table->version >= GO_1_20;
	size_t nr_words = has_function_line ? 4 : 5, nr_skipped = has_function_line ? 1 : 3;
	struct cursor cursor = table->function_data;

	cursor__bytes(&cursor, tree);
	cursor__array(&cursor, (u64)index * nr_words + nr_skipped, sizeof(u32));
	call->name_offset = cursor__u32(&cursor);
	call->parent_pc = cursor__u32(&cursor);
	call->function_line = has_function_line ? cursor__u32(&cursor) : 0;
	return !cursor.overrun;
}

static bool add_level(const struct go_table *table, const struct line_tables *tables, u64 pc_offset,
		      const struct inlined_call *call, struct go_levels *levels)
{
	s32 file_index = go_table__find_value(table, tables->files, pc_offset);
	s32 line = go_table__find_value(table, tables->lines, pc_offset);
	u32 file_offset =
		get_element(table->units, (u64)tables->first_file + (u32)file_index, UINT32_MAX);
	struct go_level level = { get_string(table->names, call->name_offset),
				  get_string(table->files, file_offset), line,
				  call->function_line };

	vec__push(levels, level);
	return level.function && level.file && line >= 0;
}

static bool add_levels(const struct go_table *table, const struct go_function *function,
		       u64 pc_offset, struct go_levels *levels)
{
	struct line_tables tables = read_line_tables(table, function->record);
	struct inlined_call call;
	s32 index;

	for (; (index = go_table__find_value(table, tables.inline_indexes, pc_offset)) >= 0;
	     pc_offset = call.parent_pc)
		if (levels->nr == MAX_INLINE_DEPTH ||
		    !read_inlined_call(table, tables.inline_tree, index, &call) ||
		    !add_level(table, &tables, pc_offset, &call, levels))
			return false;
	call = (struct inlined_call){ function->name_offset,
				      .function_line = tables.function_line };
	return add_level(table, &tables, pc_offset, &call, levels);
}

void go_table__find_levels(const struct go_table *table, u64 address, struct go_levels *levels)
{
	struct go_function function;

	if (table->version >= GO_1_18 && go_table__find_function(table, address, &function) &&
	    !add_levels(table, &function, address - function.start, levels))
		levels->nr = 0;
}
