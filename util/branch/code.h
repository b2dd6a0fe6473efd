/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The instructions of one binary, by link-time address.
 *
 * Code sections are split at every symbol, and each range is decoded from its start when an address
 * first falls in it, so the cost follows what was hit and not the size of the binary. An address
 * where no instruction starts is no part of the binary's code. Any thread may ask.
 */
#ifndef PERFX_BRANCH_CODE_H
#define PERFX_BRANCH_CODE_H

#include <stdatomic.h>

#include "util/arch/insn.h"
#include "util/dwarf/debuginfo.h"
#include "util/elf/binary.h"

/* Stands for every address outside the binary. */
#define ADDRESS_FOREIGN (~0ULL)
/* Stands for an address that was not recorded. */
#define ADDRESS_UNKNOWN (~1ULL)

struct instruction {
	u64 address;
	u64 target; /* of a direct branch or call, else ADDRESS_UNKNOWN */
	/* The first call, return or direct jump from here on; NULL if the range has none. */
	struct instruction *exit;
	u8 size;
	u8 kind;		/* enum insn_kind */
	bool is_first, is_last; /* of its range */

	/*
	 * For the one thread that makes profiles: see program__locate() and
	 * context_counters__cover().
	 */
	bool is_located;
	u32 cover; /* the one that @count belongs to */
	const struct scope *scope;
	u64 location;
	u64 count;
};

/* A symbol in a code section. Of those at one address, only the last has a range to decode. */
struct label {
	u64 address;
	u64 end;	   /* of its range */
	u64 function_size; /* 0 if it is no function */
	const char *name;
	const u8 *bytes;
	u32 index;		/* in the symbol table */
	bool is_clone;		/* see name__is_clone() */
	atomic_bool is_sampled; /* see struct code_observer */
	_Atomic(struct insn_array *) insn_array;
};

struct code {
	const struct binary *file, *debug_file;
	struct debuginfo *debuginfo;
	VEC(struct label) labels;		    /* by address */
	const struct section *probes, *probe_names; /* NULL unless it has pseudo probes */
	bool has_fs_discriminators;
	bool has_clones;
	bool ignores_symbols;	   /* see code__stand_in_symbol() */
	bool has_fentry;	   /* functions start with a call for ftrace */
	bool has_bolt_translation; /* BOLT rewrote it, and can map its addresses back */
	bool has_stale_debuginfo;  /* BOLT rewrote it, but not its DWARF */
};

/* Both files must outlive it, and may be one. It takes over @debuginfo, which is the second's. */
struct code *code__new(const struct binary *file, const struct binary *debug_file,
		       struct debuginfo *debuginfo, bool use_probes);
void code__delete(struct code *code);

/* These return NULL if there is none. */
struct label *code__label(const struct code *code, u64 address);
struct instruction *code__at(const struct code *code, u64 address);
struct instruction *code__at_or_after(const struct code *code, u64 address);
/* The call that returns to @insn. */
struct instruction *code__call_before(const struct code *code, struct instruction *insn);
const struct label *code__function_symbol(const struct code *code, u64 address);

/* Likewise in place of missing DWARF. Probes need none, so only a binary with those does that. */
static inline const struct label *code__stand_in_symbol(const struct code *code, u64 address)
{
	return code->probes && !code->ignores_symbols ? code__function_symbol(code, address) : NULL;
}

/* The symbol that names @address in reports: its function's, or else the nearest. */
static inline const struct label *code__symbol(const struct code *code, u64 address)
{
	return code__function_symbol(code, address) ?: code__label(code, address);
}

static inline struct instruction *code__next(const struct code *code, struct instruction *insn)
{
	return insn->is_last ? code__at_or_after(code, insn->address + 1) : insn + 1;
}

/* Declares @insn, each instruction that starts from @start up to and including @last. */
#define code__for_each(insn, code, start, last)                         \
	for (struct instruction *insn = code__at_or_after(code, start); \
	     insn && insn->address <= (last);                           \
	     insn = insn->address + insn->size > (last) ? NULL : code__next(code, insn))

/* Whether control can pass from @first to @last with no branch taken. */
bool code__falls_through(const struct code *code, struct instruction *first,
			 const struct instruction *last);
/* Whether the branch from @from, which may be foreign, to @to ends a call that this code made. */
bool code__is_return(const struct code *code, u64 from, u64 to);
/* Whether @insn is so near a function's start or a return that its frame may not be set up. */
bool code__is_frameless(const struct code *code, struct instruction *insn);

/* The page where the first executable segment starts, or else the first that is not page 0. */
u64 code__base(const struct code *code, bool executable);

#endif
