/* SPDX-License-Identifier: GPL-2.0-only */
/* The content of ELF sections that may be compressed, as linkers and assemblers write DWARF. */
#ifndef PERFX_ELF_COMPRESSED_SECTION_H
#define PERFX_ELF_COMPRESSED_SECTION_H

#include "util/elf/binary.h"

/*
 * Returns the content of @section, with @overrun set if that is missing or corrupt. The caller
 * frees *@decompressed, which is NULL unless the content had to be decompressed. Unlike
 * elf_compress(), this leaves the image of @binary unchanged.
 */
struct cursor binary__read_section(const struct binary *binary, const struct section *section,
				   void **decompressed);

#endif
