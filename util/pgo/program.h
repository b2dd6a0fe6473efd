/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A binary's code as its compiler sees it: functions by name, and each instruction's location in
 * them. One thread at a time may use it.
 */
#ifndef PERFX_PGO_PROGRAM_H
#define PERFX_PGO_PROGRAM_H

#include "util/branch/code.h"
#include "util/branch/name.h"

/*
 * A location is a line's offset from its function's first line, or a probe's index, with a
 * discriminator that tells apart the code of one line. It is one number, and sorts as profiles do.
 */
static inline u64 location__of(u32 offset, u32 discriminator)
{
	return (u64)offset << 32 | discriminator;
}

static inline u32 location__offset(u64 location)
{
	return location >> 32;
}

static inline u32 location__discriminator(u64 location)
{
	return (u32)location;
}

/* Compilers store 16 bits of a line's offset. */
static inline u64 location__from_level(const struct inline_level *level)
{
	return location__of((u16)(level->line - level->function_line), level->discriminator);
}

/* Frees a hash table whose values are vectors. */
void hash__exit_vectors(struct hash *hash);

/* A function, or an inlined copy of one. Equal scopes are one pointer. */
struct scope {
	const struct scope *caller; /* NULL unless it is inlined */
	u64 call_location;	    /* in @caller */
	const struct name *name;
	const struct label
		*clone; /* the clone that holds the code, or NULL: see name__is_clone() */
};

struct function_part {
	u64 start, end;
	bool is_entry; /* a branch to its start is a call, unlike one to a cold part */
};

/* All the code that has one name, which may be several clones or static functions. */
struct function {
	const struct name *name;	 /* without suffixes */
	VEC(struct function_part) parts; /* by address */
};

struct located_level {
	const struct subprogram *function;
	const struct scope *scope;
};

struct program {
	const struct code *code;
	struct hash names;
	u32 nr_covers; /* see context_counters__cover() */
	/* private */
	struct hash names_by_pointer, scopes, functions, functions_by_address;
	struct hash labels_by_stem, subprograms_by_name;
	struct inline_chain chain;
	VEC(struct located_level) last_levels; /* by depth; adjacent instructions share most */
};

void program__init(struct program *program, const struct code *code);
void program__exit(struct program *program);

/* Sets @insn->scope and @insn->location, and returns the scope: NULL if it has no debug info. */
const struct scope *program__locate(struct program *program, struct instruction *insn);

/* The function that holds @address, or NULL. */
const struct function *program__function(struct program *program, u64 address);
/* Likewise if it has been asked for before. It changes nothing, so several threads may call it. */
const struct function *program__find_known_function(const struct program *program, u64 address);
/* The name of @function, which may be NULL, if a branch to @address calls it; else NULL. */
const struct name *function__get_callee(const struct function *function, u64 address);
/* The function that a branch to @address calls, or NULL. */
const struct name *program__callee(struct program *program, u64 address);

/* Distinct functions, in the order in which they were added. Zeroed is empty. */
struct function_set {
	VEC(const struct function *) list;
	VEC(bool) is_member; /* by the id of the function */
};

void function_set__add(struct function_set *set, struct program *program, u64 address);
/* Reads all of the debug information. */
void function_set__add_all(struct function_set *set, struct program *program);
void function_set__exit(struct function_set *set);

/* The key of @location in an LLVM profile: of a packed discriminator, only the base. */
u64 program__llvm_location(const struct program *program, u64 location);
/* How many turns of an unrolled or vectorised loop one run of the instruction stands for. */
u32 program__duplication(const struct program *program, u64 location);
/* The index of the call probe that a call's discriminator carries. */
u32 location__probe_index(u64 location);

#endif
