/* SPDX-License-Identifier: GPL-2.0-only */
/* The line table of one unit. One thread at a time may use it. */
#ifndef PERFX_DWARF_DWARF_LINES_H
#define PERFX_DWARF_DWARF_LINES_H

#include "util/base/arena.h"
#include "util/dwarf/debuginfo.h"
#include "util/dwarf/dwarf-file.h"

struct line_table;

/* Reads the table at @offset of .debug_line, as far as it is sound. @directory may be NULL. */
struct line_table *line_table__new(const struct dwarf_file *file, u64 offset, const char *directory,
				   struct arena *arena);
/* Sets the file, line and discriminator of @level, if the table covers @address. */
bool line_table__find(struct line_table *table, u64 address, struct inline_level *level);
/* The path of the file that DWARF numbers @index, or NULL. */
const char *line_table__path(struct line_table *table, u64 index);

#endif
