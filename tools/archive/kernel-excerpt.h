/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a recording needs of vmlinux or a module, in place of hundreds of megabytes of DWARF: the
 * inline chain of each frame, and the code and chains of each sampled function, for annotate.
 */
#ifndef PERFX_TOOLS_ARCHIVE_KERNEL_EXCERPT_H
#define PERFX_TOOLS_ARCHIVE_KERNEL_EXCERPT_H

#include "util/symbol/frame.h"

struct kernel_excerpt {
	struct buf elf;	  /* an ELF file with no DWARF */
	struct buf lines; /* a line index; empty if no address has a chain */
};

/*
 * Fills the zeroed @excerpt for @dso, which must have a code file. Each symbol that the
 * functions use is added to the set @symbols. If that is NULL, the BTF is kept too.
 */
void kernel_excerpt__build(struct kernel_excerpt *excerpt, struct dso *dso,
			   const struct frames *frames, struct hash *symbols);
void kernel_excerpt__exit(struct kernel_excerpt *excerpt);

#endif
