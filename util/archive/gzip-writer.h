/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_ARCHIVE_GZIP_WRITER_H
#define PERFX_ARCHIVE_GZIP_WRITER_H

#include "util/base/buf.h"
#include "util/base/pool.h"

/* Appends @data to @out as one gzip member, which is the same with any number of workers. */
void gzip__compress(struct buf *out, const void *data, size_t size, struct pool *pool);

#endif
