/* SPDX-License-Identifier: GPL-2.0-only */
/* The function table that Go's runtime needs for tracebacks, and that stripping therefore keeps. */
#ifndef PERFX_ELF_GO_TABLE_H
#define PERFX_ELF_GO_TABLE_H

#include "util/elf/binary.h"

/* The first version of Go with each layout. */
enum go_version {
	GO_1_2,
	GO_1_16,
	GO_1_18,
	GO_1_20,
};

/* A view of the table in a binary's image. It is immutable, and any thread may read it. */
struct go_table {
	u64 nr_functions;
	struct cursor names; /* NUL-terminated strings */
	/* private to go-table.c and go-lines.c */
	struct cursor units, files, pc_values, index, records;
	struct cursor function_data; /* holds the inline trees; empty if it was not found */
	enum go_version version;
	u64 text_start; /* entry addresses are relative to it */
	u8 field_size;	/* of an entry address, and of each field of @index */
	u8 instruction_alignment;
};

struct go_function {
	u64 start, size;
	u32 name_offset; /* within go_table.names */
	/* private */
	u32 frame_sizes;      /* the offset of that pc-value table */
	struct cursor record; /* the fields after it */
};

/* One level of inlining. The strings lie in the binary's image. */
struct go_level {
	const char *function, *file;
	u32 line;
	u32 function_line; /* 0 before Go 1.20 */
};

DEFINE_VEC(go_levels, struct go_level);

/* Returns false if @binary has no table of Go 1.2 or later. */
bool go_table__open(struct go_table *table, const struct binary *binary);
/* @index is below @table->nr_functions. Returns false if that entry is corrupt. */
bool go_table__get_function(const struct go_table *table, u64 index, struct go_function *function);
bool go_table__find_function(const struct go_table *table, u64 address,
			     struct go_function *function);
/* Returns the value of the pc-value table at @offset, @pc_offset bytes into a function; or -1. */
s32 go_table__find_value(const struct go_table *table, u32 offset, u64 pc_offset);
/* Returns how far the function at @address has moved the stack pointer there, or -1. */
s32 go_table__find_frame_size(const struct go_table *table, u64 address);
/* Fills the empty @levels for @address, innermost first. Before Go 1.18 it leaves them empty. */
void go_table__find_levels(const struct go_table *table, u64 address, struct go_levels *levels);

#endif
