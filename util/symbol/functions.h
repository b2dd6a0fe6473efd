/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions of a dso, including those whose symbols were stripped. Any thread may call these.
 */
#ifndef PERFX_SYMBOL_FUNCTIONS_H
#define PERFX_SYMBOL_FUNCTIONS_H

#include "util/elf/fde-table.h"
#include "util/elf/go-table.h"
#include "util/symbol/dso.h"

/* Finds the FDE in .eh_frame that covers @address of the code file. It loads no symbols. */
bool dso__find_fde(struct dso *dso, u64 address, struct fde *fde);
/* Likewise in the .debug_frame of the code file, or else of the debug file. */
bool dso__find_debug_fde(struct dso *dso, u64 address, struct fde *fde);
/*
 * Returns an anonymous symbol for the function at @offset, or NULL if no FDE covers it. Its name
 * is "[DSO+0xADDRESS]", with the address at which the function starts in the ELF file.
 */
const struct symbol *dso__find_anonymous_function(struct dso *dso, u64 offset);
/* Returns Go's function table in the dso's code file, or NULL. */
const struct go_table *dso__get_go_table(struct dso *dso);
/* Returns the other linkage names of @symbol's address, and sets *@nr to their number. */
const struct symbol_alias *dso__find_aliases(struct dso *dso, const struct symbol *symbol,
					     size_t *nr);

#endif
