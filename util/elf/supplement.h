/* SPDX-License-Identifier: GPL-2.0-only */
/* dwz moves the DWARF that several binaries share to a supplementary file, known by path and id. */
#ifndef PERFX_ELF_SUPPLEMENT_H
#define PERFX_ELF_SUPPLEMENT_H

#include "util/elf/binary.h"

/* Returns the path of the supplementary file of @binary, and sets @id. NULL if it has none. */
const char *binary__find_supplement(const struct binary *binary, struct cursor *id);
/* Returns the id of a DWARF 5 supplementary file, which has no build-id note; else no bytes. */
struct cursor binary__get_supplement_id(const struct binary *binary);

#endif
