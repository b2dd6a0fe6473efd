/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The perf maps and jitdumps that perfx record keeps in a recording. perfx-record.adoc gives the
 * format. Every version of the section that was ever written must stay readable.
 */
#ifndef PERFX_SYMBOL_JIT_JIT_SECTION_H
#define PERFX_SYMBOL_JIT_JIT_SECTION_H

#include "util/base/buf.h"

#define JIT_SECTION_MAX_FILE_SIZE (1024 * MiB)

/* Appends the entry of one file. @path is that of a jitdump, or "" for a perf map. */
void jit_section__format_entry(s32 pid, const char *path, const struct buf *content,
			       struct buf *entry);
void jit_section__add_entry(struct buf *section, const struct buf *entry);

/*
 * Appends a file's content to @content. Returns -ENOENT if the section has no such file, or is of a
 * later version, and -ENOEXEC if it is corrupt.
 */
int jit_section__read_file(const void *section, size_t size, s32 pid, const char *path,
			   struct buf *content);

#endif
