/* SPDX-License-Identifier: GPL-2.0-only */
/* Names for data addresses: the variable that contains one, and the member. Any thread may ask. */
#ifndef PERFX_SYMBOL_DATA_SYMBOL_H
#define PERFX_SYMBOL_DATA_SYMBOL_H

#include "util/dwarf/types.h"
#include "util/symbol/dso.h"

/* An address inside a global, static or per-CPU variable. */
struct data_symbol {
	const char *name;
	u64 offset; /* of the address, in the variable */
	u64 size;   /* of the variable; from kallsyms, up to the next symbol */
	s32 cpu;    /* whose copy of a per-CPU variable it is, else -1 */
	/* Both are NULL for a variable that only BTF or a module's kallsyms names. */
	struct dso *dso;
	const struct symbol *symbol;
	const struct type *type; /* private: if there is no @symbol */
};

/* @maps is the address space of @address. Returns false if no variable is known there. */
bool maps__find_data_symbol(const struct maps *maps, u64 address, struct data_symbol *found);
/* The name of the mapping that has @address, such as "[heap]", or "[unknown]". */
const char *maps__get_region_name(const struct maps *maps, u64 address);

/* The symbol whose mangled name is @name. NULL if there is none, or more than one. It is slow. */
const struct symbol *dso__find_unique_symbol(struct dso *dso, const char *name);

/* NULL if the binary has no DWARF or BTF for the variable. */
const struct type *data_symbol__get_type(const struct data_symbol *data);
/*
 * Appends "variable.member", "variable[2]" or, without a type, "variable+0x10". The offset in
 * @access is ignored. With its @omits_indexes, the result has no offset either.
 */
void data_symbol__format(const struct data_symbol *data, struct member_access access,
			 struct buf *out);

#endif
