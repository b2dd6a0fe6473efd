/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's list of its own symbols: lines of "ADDRESS TYPE NAME", then "[MODULE]" if in one.
 * In lists that we write, the name KALLSYMS_GAP marks where a symbol ends and none follows.
 */
#ifndef PERFX_SYMBOL_KERNEL_KALLSYMS_H
#define PERFX_SYMBOL_KERNEL_KALLSYMS_H

#include "util/base/buf.h"
#include "util/base/hash.h"
#include "util/elf/symtab.h"

#define KALLSYMS_MAX_SIZE (1024 * MiB)
#define KALLSYMS_GAP	  "-"

struct kallsyms_entry {
	u64 address;
	const char *name;
};

/* The symbols of the kernel proper, or of one module. */
struct kallsyms_part {
	VEC(struct kallsyms_entry) entries; /* by address, then as they were listed */
	u64 text_start;			    /* the address of its first function */
};

struct kallsyms {
	struct kallsyms_part core;
	struct hash modules; /* of struct kallsyms_part, by "[name]" */
	bool is_zeroed;	     /* it has lines, but kptr_restrict hid their addresses */
	struct buf text;     /* holds the names, unless they come from an index */
};

/* Fills a zeroed @kallsyms, which takes over @text. Lines of any other form are skipped. */
void kallsyms__parse(struct kallsyms *kallsyms, struct buf *text);
void kallsyms__exit(struct kallsyms *kallsyms);

/* The address of a symbol of the kernel proper, or 0. It searches one entry after another. */
u64 kallsyms__address(const struct kallsyms *kallsyms, const char *name);
/* @name is in brackets. Returns NULL if the module is not listed. */
const struct kallsyms_part *kallsyms__module(const struct kallsyms *kallsyms, const char *name);

/* Whether it has the start of the kernel's text but not its end. */
bool kallsyms__is_truncated(const struct kallsyms *kallsyms);
/* Counts the modules' symbols as the kernel's too. */
void kallsyms__merge_modules(struct kallsyms *kallsyms);

/* Fills @symtab with the symbols from @lowest up, moved by @shift. Each reaches to the next. */
void kallsyms_part__fill(const struct kallsyms_part *part, u64 lowest, u64 shift,
			 struct symtab *symtab);

#endif
