/* SPDX-License-Identifier: GPL-2.0-only */
/* An ELF file made ready for libdw: unpacked, relocated, and joined to the files that it needs. */
#ifndef PERFX_DWARF_DWARF_FILE_H
#define PERFX_DWARF_DWARF_FILE_H

#include <elfutils/libdw.h>
#include <stdatomic.h>

#include "util/dwarf/dwarf-split.h"

/* Our own view of a binary, since libdw changes the one that it reads. */
struct dwarf_image {
	Elf *elf;
	int fd;		      /* by which libdw learns where to look for split DWARF, or -1 */
	struct binary *clone; /* owns @elf if there is no @fd */
};

struct dwarf_file {
	const struct binary *binary;
	u64 first_code;				    /* the address of the first instruction */
	struct cursor lines, line_strings, strings; /* sections, unpacked and relocated */
	_Atomic(char *) problem;
	atomic_bool uses_other_files; /* a supplement, or a split unit that has been read */
	struct split_dwarf split;
	/* private */
	struct dwarf_image image;
	struct binary *supplement; /* what dwz moved out of the file, or NULL */
	struct dwarf_image supplement_image;
	VEC(Dwarf *) handles;
	VEC(void *) unpacked;
};

enum dwarf_use {
	DWARF_FOR_LINES,
	DWARF_FOR_TYPES, /* the lines, and the locations of variables too */
};

/* Gives @nr handles, each for one thread at a time, or fills them with NULL. @locator may be. */
void dwarf_file__init(struct dwarf_file *file, const struct binary *binary,
		      const struct debug_locator *locator, enum dwarf_use use, Dwarf **handles,
		      size_t nr);
void dwarf_file__exit(struct dwarf_file *file);

/*
 * Sets @root to the entry with the content of @unit: itself, or its split part. Else zeroes it.
 * Sets *@bias if the addresses under @root need one.
 */
void dwarf_file__find_root(struct dwarf_file *file, Dwarf_Die *unit, Dwarf_Die *root, u64 *bias);

/* Linkers leave the DWARF of the code that they drop, at an address of about 0 or -1. */
static inline bool dwarf_file__has_code(const struct dwarf_file *file, u64 start, u64 end)
{
	return start >= file->first_code && start < end;
}

#endif
