/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The frame description entries (FDEs) of a binary, by address. They give the boundaries of
 * functions, which stripping does not remove, and the instructions from which unwind rules follow.
 */
#ifndef PERFX_ELF_FDE_TABLE_H
#define PERFX_ELF_FDE_TABLE_H

#include "util/elf/binary.h"

struct code_range {
	u64 start, size;
};

/* An FDE, with the fields of its CIE. The cursors are valid as long as the table and its binary. */
struct fde {
	struct code_range range;
	struct cursor initial_instructions, instructions;
	u64 code_alignment,
		data_alignment; /* the factors of operands; the second may be negative */
	u64 return_register;
	bool is_signal_frame;
};

/* Zeroed, it is empty. Once open it is immutable, and any thread may search it. */
struct fde_table {
	struct cursor section;
	u64 address; /* of @section */
	u8 word_size;
	bool is_debug_frame;
	struct cursor linker_index; /* from .eh_frame_hdr, whose address is @index_base */
	u64 index_base;
	VEC(struct fde_position) own_index; /* by start; only if there is no @linker_index */
	void *decompressed;
};

void fde_table__open_eh_frame(struct fde_table *table, const struct binary *binary);
void fde_table__open_debug_frame(struct fde_table *table, const struct binary *binary);
/* Returns false if no valid FDE covers @address. */
bool fde_table__find(const struct fde_table *table, u64 address, struct fde *fde);
void fde_table__exit(struct fde_table *table);

/* Returns the address of .eh_frame that the PT_GNU_EH_FRAME segment gives, or 0. */
u64 binary__find_eh_frame_address(const struct binary *binary);

#endif
