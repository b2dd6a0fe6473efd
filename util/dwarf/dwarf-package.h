/* SPDX-License-Identifier: GPL-2.0-only */
/* A .dwp file: the split parts of all of a binary's units, in one ELF file. Or one .dwo. */
#ifndef PERFX_DWARF_DWARF_PACKAGE_H
#define PERFX_DWARF_DWARF_PACKAGE_H

#include <elfutils/libdw.h>

#include "util/base/cursor.h"

struct binary;
struct dwarf_package;

/* Takes over @binary. Returns NULL if that has no split DWARF. */
struct dwarf_package *dwarf_package__new(struct binary *binary);
void dwarf_package__delete(struct dwarf_package *package);
const struct binary *dwarf_package__file(const struct dwarf_package *package);

/*
 * Sets @root to the split part of @skeleton, whose file has the sections @addresses (.debug_addr)
 * and @ranges (.debug_ranges). *@bias has to be added to the addresses that libdw gives for it.
 * Any thread may call it.
 */
bool dwarf_package__find_root(struct dwarf_package *package, Dwarf_Die *skeleton,
			      struct cursor addresses, struct cursor ranges, Dwarf_Die *root,
			      u64 *bias);

#endif
