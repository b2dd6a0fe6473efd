/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes an ELF image from sections in memory. */
#ifndef PERFX_ELF_ELF_WRITER_H
#define PERFX_ELF_ELF_WRITER_H

#include "util/elf/binary.h"

/*
 * Fills the empty @out. Of @layout, only the machine, type, class, byte order, segments and
 * sections are read. Section 0 must be the null section. A section with no data becomes SHT_NOBITS.
 * Segments are written as they are, so they should have no file size.
 */
void elf__write(const struct binary *layout, struct buf *out);

#endif
