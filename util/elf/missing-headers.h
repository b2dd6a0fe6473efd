/* SPDX-License-Identifier: GPL-2.0-only */
/* Derives one of an ELF file's two header tables from the other. For binary.c. */
#ifndef PERFX_ELF_MISSING_HEADERS_H
#define PERFX_ELF_MISSING_HEADERS_H

#include "util/elf/binary.h"

/* For a file with no section headers, as sstrip leaves it. Also fills @binary->dynsym. */
void binary__derive_sections(struct binary *binary);
/* For a linked file with no program headers, as older versions of perf inject write them. */
void binary__derive_segments(struct binary *binary);

#endif
