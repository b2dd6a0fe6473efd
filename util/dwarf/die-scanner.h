/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Walks the entries of one unit, about ten times as fast as dwarf_siblingof() does. It gives only
 * what is needed to decide whether an entry is worth reading with libdw. One thread may use it.
 */
#ifndef PERFX_DWARF_DIE_SCANNER_H
#define PERFX_DWARF_DIE_SCANNER_H

#include <elfutils/libdw.h>

#include "util/base/arena.h"

struct die_scanner;

struct scanned_die {
	const u8 *start;
	const u8 *sibling; /* NULL unless an attribute gives it */
	u16 tag;
	bool has_children;
	bool has_code; /* it has DW_AT_low_pc or DW_AT_ranges */
};

/* For the unit of @root. @swap tells that the file is not in the host's byte order. */
struct die_scanner *die_scanner__new(Dwarf_Die *root, bool swap, struct arena *arena);

/* Moves to the first child of @parent. Returns false if it has none. */
bool die_scanner__enter(struct die_scanner *scanner, const Dwarf_Die *parent);
/*
 * Reads an entry. Returns false after the last sibling, or at malformed data. If @die has children,
 * the caller must next read all of them or skip them.
 */
bool die_scanner__next(struct die_scanner *scanner, struct scanned_die *die);
/* Skips, with their children, some of the next siblings that are no namespace and have no code. */
void die_scanner__skip_declarations(struct die_scanner *scanner);
void die_scanner__skip_children(struct die_scanner *scanner, const struct scanned_die *die);
Dwarf_Die die_scanner__get_die(const struct die_scanner *scanner, const struct scanned_die *die);

#endif
