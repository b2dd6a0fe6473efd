/* SPDX-License-Identifier: GPL-2.0-only */
/* The archive of perfx archive: a recording, and the files that served its binaries. */
#ifndef PERFX_TOOLS_ARCHIVE_WRITER_H
#define PERFX_TOOLS_ARCHIVE_WRITER_H

#include "util/base/output.h"
#include "util/event/stack-usage.h"
#include "util/symbol/frame.h"

struct symbol_archive_content {
	VEC(struct dso *) dsos;
	const struct frames *frames;
	bool has_full_kernel; /* the whole files of the kernel, and not excerpts */
	struct hash *symbols; /* a set of pointers: the kernel's to keep. NULL keeps all. */
	const struct stack_usage *stack_usage; /* see input__copy() */
};

/*
 * Writes a tar of the input of @dsos, which must be seekable, and @content. The end of @name
 * chooses the compression, and may be anything for zstd.
 */
int symbol_archive__write(struct dsos *dsos, const struct symbol_archive_content *content,
			  struct output *output, const char *name);

#endif
