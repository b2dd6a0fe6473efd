/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where a result goes: standard output (through a pager on a terminal), a device or pipe, or a
 * file that is replaced only once the new one is whole.
 *
 * Writers append to @buf and call output__drain() now and then. The first failure sticks, and
 * output__close() reports it.
 */
#ifndef PERFX_BASE_OUTPUT_H
#define PERFX_BASE_OUTPUT_H

#include <stdio.h>

#include "util/base/buf.h"
#include "util/base/diag.h"
#include "util/base/tempfile.h"

enum output_flags {
	OUTPUT_BINARY = 1 << 0,	 /* refuse a terminal */
	OUTPUT_PRIVATE = 1 << 1, /* readable by its owner alone */
	OUTPUT_NO_PAGER = 1 << 2,
	OUTPUT_IN_PLACE = 1 << 3, /* empty an existing file now: its reader may have it open */
	/* For a live command: with no path it is standard error, and a file is visible at once. */
	OUTPUT_LOG = 1 << 4,
};

struct output {
	struct buf buf;
	bool is_terminal;
	bool color;	/* a terminal, and NO_COLOR is not set */
	bool is_buffer; /* set by the user, in place of opening it: all stays in @buf */
	int err;
	/* private */
	struct diag *diag;
	const char *name;
	int fd;
	bool needs_pager;
	FILE *pager;
	struct tempfile tempfile;
	bool is_private;
	/* The temporary file cannot be linked, since the file system has no O_TMPFILE. */
	bool needs_copy;
};

/* A @path of NULL or "-" is standard output. After a failure there is nothing to close. */
[[nodiscard]] int output__open(struct output *output, const char *path, unsigned int flags,
			       struct diag *diag);

/* Writes in place to @fd, which output__close() closes. It must not be standard output itself. */
void output__adopt(struct output *output, int fd, const char *name, struct diag *diag);

int output__flush(struct output *output);
/* Writes @data after what is buffered, without copying it. */
int output__write(struct output *output, const void *data, size_t size);

/* Flushes if enough has gathered. */
static inline int output__drain(struct output *output)
{
	return output->buf.size >= 64 * KiB && !output->is_buffer ? output__flush(output) :
								    output->err;
}

/* Completes the output, or drops it if @err is negative. Returns @err or its own failure. */
int output__close(struct output *output, int err);

#endif
