/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The DWARF of one ELF file: functions, inlining and source lines, by the file's own addresses.
 *
 * It needs no session. A compilation unit is read when an address first falls in it. Any thread
 * may ask, and what is returned lives as long as the object.
 */
#ifndef PERFX_DWARF_DEBUGINFO_H
#define PERFX_DWARF_DEBUGINFO_H

#include "util/base/cursor.h"
#include "util/base/vec.h"

struct binary;
struct build_id;

struct debuginfo;

/* One level of inlining. Absent strings are NULL, numbers 0. */
struct inline_level {
	const char *name;
	const char *linkage_name;
	const char *file;
	u32 line; /* of the address in the innermost level, of the inlined call in the others */
	u32 discriminator;
	u32 function_line;		   /* where the function is declared */
	const struct subprogram *function; /* an inlined copy has its own, with no ranges */
};

/* Innermost first. The last level is the function that holds the code. */
struct inline_chain {
	struct inline_level *at; /* laid out as a VEC, for the caller to reuse and to free */
	size_t nr;
	size_t cap;
	bool needs_only_names; /* set by the caller: files and lines may be left out, for speed */
};

struct address_range {
	u64 start, end;
};

/* A function that has code of its own. */
struct subprogram {
	const char *name;
	const char *linkage_name; /* NULL for a C function */
	u32 line;
	u32 nr_ranges;
	const struct address_range *ranges; /* in the order of the DWARF; a cold part is one more */
};

/* Finds the other files that a binary's DWARF refers to, where they need not lie beside it. */
struct debug_locator {
	const char *program_path; /* a .dwp file may lie beside this file too */
	/* Opens the dwz file that is named by @path and @id, or returns NULL. */
	struct binary *(*open_supplement)(const struct debug_locator *locator, const char *path,
					  struct cursor id);
	/* Opens an archive's "dwp" or "dwo" file with @id, or returns NULL. */
	struct binary *(*open_split_file)(const struct debug_locator *locator,
					  const struct build_id *id, const char *kind);
};

/*
 * Never NULL: with no DWARF that can be read, nothing is found. @locator is optional. Both
 * arguments must outlive the result.
 */
struct debuginfo *debuginfo__new(const struct binary *binary, const struct debug_locator *locator);
/* Before any lookup: takes split DWARF from this .dwp file. Returns a negative errno. */
int debuginfo__use_package(struct debuginfo *info, const char *path);
void debuginfo__delete(struct debuginfo *info);
bool debuginfo__is_empty(const struct debuginfo *info);
/* Why some or all of the DWARF that was asked for so far could not be read, or NULL. */
const char *debuginfo__problem(struct debuginfo *info);
/* Whether every result so far came from the binary alone, with no problem. */
bool debuginfo__is_self_contained(struct debuginfo *info);

/*
 * Replaces the content of @chain. It is left empty if nothing is known of @address. Code with
 * lines but no function, such as assembly, has one level with no name.
 */
void debuginfo__inline_chain(struct debuginfo *info, u64 address, struct inline_chain *chain);
/* The function that holds @address, or NULL. One function is always the same pointer. */
const struct subprogram *debuginfo__subprogram(struct debuginfo *info, u64 address);
/* The source file that defines @function, which is in the inline chain of @address, or NULL. */
const char *debuginfo__declaration_file(struct debuginfo *info, u64 address,
					const struct subprogram *function);
/* The compiler of the unit that holds @address, as in "GNU C23 16.2.0 -O2", or NULL. */
const char *debuginfo__producer(struct debuginfo *info, u64 address);
/* The source file of that unit, as the compiler's command line named it, or NULL. */
const char *debuginfo__get_unit_name(struct debuginfo *info, u64 address);
/* Reads every unit. @visit must not call back into @info. */
void debuginfo__for_each_subprogram(struct debuginfo *info,
				    void (*visit)(void *context, const struct subprogram *function),
				    void *context);

/* @unit_id is that of a .dwo file, and NULL for the package. */
typedef void split_file_fn(void *context, const struct binary *file,
			   const struct build_id *unit_id);
/* For each split unit, visits the file that was found to hold it. */
void debuginfo__for_each_split_file(struct debuginfo *info, split_file_fn *visit, void *context);

#endif
