/* SPDX-License-Identifier: GPL-2.0-only */
/* libdw's lookups of inherited attributes and references, corrected for DWARF 5 supplements. */
#ifndef PERFX_DWARF_ATTRIBUTES_H
#define PERFX_DWARF_ATTRIBUTES_H

#include <elfutils/libdw.h>

#include "util/base/types.h"

/*
 * Like dwarf_attr_integrate(): searches @die, and then its abstract origins and specifications.
 * If the result is a reference, dwarf_formref_die() can follow it.
 */
Dwarf_Attribute *die__find_attribute(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *result);
/* Returns the text of such an attribute, or NULL. */
const char *die__find_text(Dwarf_Die *die, unsigned int name);
/* These return @default_value for an attribute that is absent, or is no constant or offset. */
u64 attribute__get_number(Dwarf_Attribute *attribute, u64 default_value);
u64 die__get_number(Dwarf_Die *die, unsigned int name, u64 default_value);

#endif
