/* SPDX-License-Identifier: GPL-2.0-only */
/* The raw entries of a struct debuginfo, for the readers of types and variables. */
#ifndef PERFX_DWARF_DEBUGINFO_ENTRIES_H
#define PERFX_DWARF_DEBUGINFO_ENTRIES_H

#include <elfutils/libdw.h>

#include "util/dwarf/debuginfo.h"

#define dwarf_die__for_each_child(child, parent) \
	for (int end_ = dwarf_child(parent, child); !end_; end_ = dwarf_siblingof(child, child))

/* Also loads the location lists. One thread at a time may use the result and its entries. */
struct debuginfo *debuginfo__new_for_types(const struct binary *binary,
					   const struct debug_locator *locator);

size_t debuginfo__count_units(const struct debuginfo *info);
/* These return NULL if there is none. *@bias is to be added to the addresses under the entry. */
Dwarf_Die *debuginfo__get_unit_root(struct debuginfo *info, size_t index, u64 *bias);
Dwarf_Die *debuginfo__find_unit_root(struct debuginfo *info, u64 address);
Dwarf_Die *debuginfo__find_function_die(struct debuginfo *info, u64 address, u64 *bias);

#endif
