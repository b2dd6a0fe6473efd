/* SPDX-License-Identifier: GPL-2.0-only */
/* One compilation unit, for debuginfo.c. The caller holds the lock of the unit's libdw handle. */
#ifndef PERFX_DWARF_DWARF_UNIT_H
#define PERFX_DWARF_DWARF_UNIT_H

#include "util/dwarf/debuginfo.h"
#include "util/dwarf/dwarf-file.h"
#include "util/elf/spans.h"

struct dwarf_unit;

/* Adds the ranges of @die that the linker kept, and returns how many they are. */
size_t dwarf_die__add_spans(Dwarf_Die *die, u64 bias, const struct dwarf_file *file, void *owner,
			    u64 rank, struct span_list *list);

/* The unit whose first entry is @die. All its memory comes from @arena. */
struct dwarf_unit *dwarf_unit__new(Dwarf_Die *die, struct dwarf_file *file, struct arena *arena);

void dwarf_unit__inline_chain(struct dwarf_unit *unit, u64 address, struct inline_chain *chain);
const struct subprogram *dwarf_unit__subprogram(struct dwarf_unit *unit, u64 address);
const char *dwarf_unit__declaration_file(struct dwarf_unit *unit,
					 const struct subprogram *function);
/* NULL if the split part of @unit is missing. *@bias is that of the addresses under the root. */
Dwarf_Die *dwarf_unit__get_root(struct dwarf_unit *unit, u64 *bias);
Dwarf_Die *subprogram__get_die(const struct subprogram *function);
/* A string attribute of the unit's own entry, such as DW_AT_producer, or NULL. */
const char *dwarf_unit__get_text(struct dwarf_unit *unit, unsigned int attribute);
void dwarf_unit__for_each_subprogram(struct dwarf_unit *unit,
				     void (*visit)(void *context, const struct subprogram *),
				     void *context);

#endif
