/* SPDX-License-Identifier: GPL-2.0-only */
/* A table of symbols, searched by address. Once built it is immutable. Zeroed, it is empty. */
#ifndef PERFX_ELF_SYMTAB_H
#define PERFX_ELF_SYMTAB_H

#include <stdatomic.h>

#include "util/base/arena.h"
#include "util/elf/binary.h"

#define PLT_SUFFIX "@plt"

struct symbol {
	u64 start; /* in the dso's offsets: see map__offset() */
	u64 size;
	const char *mangled;		 /* empty if it is anonymous */
	_Atomic(const char *) demangled; /* private: see symbol__name() */
};

/* A function that is known by its boundaries alone: see util/symbol/functions.h. */
static inline bool symbol__is_anonymous(const struct symbol *symbol)
{
	return !symbol->mangled[0];
}

/* Another linkage name for the symbol at @start. */
struct symbol_alias {
	u64 start;
	const char *name;
};

struct symtab {
	VEC(struct symbol) symbols; /* by start; no two share one */
	/* By symbol: 1 + the index of the one that it starts in, or 0. Final zeros are omitted. */
	VEC(u32) enclosing;
	VEC(struct symbol_alias) aliases; /* by start */
	struct arena names;
};

/* Returns the innermost symbol that covers @address, or NULL. */
const struct symbol *symtab__find(const struct symtab *symtab, u64 address);
/* Returns the first alias of the symbol at @start, and sets *@nr to the number of its aliases. */
const struct symbol_alias *symtab__find_aliases(const struct symtab *symtab, u64 start, size_t *nr);
/* Adds a symbol that starts after all the others. @name must outlive the table. */
void symtab__append(struct symtab *symtab, u64 start, u64 size, const char *name);
/* Gives each symbol the start that @move finds for it, and drops those for which it fails. */
void symtab__move(struct symtab *symtab, bool (*move)(void *context, u64 from, u64 *to),
		  void *context);
void symtab__exit(struct symtab *symtab);

/*
 * Fills an empty table with the functions, variables and labels of some files of one binary, at
 * the files' own addresses. A symbol gets the name that programmers call, and its other names
 * become aliases. Files may be NULL, and may be closed afterwards.
 */
void symtab__read_elf(struct symtab *symtab, const struct binary *const files[], size_t nr_files);
/* Likewise with a "NAME@plt" for each stub of @binary. @functions names those of IFUNCs. */
void symtab__read_plt(struct symtab *symtab, const struct binary *binary,
		      const struct symtab *functions);

#endif
