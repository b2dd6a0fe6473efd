/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_ARCHIVE_COMPRESS_H
#define PERFX_ARCHIVE_COMPRESS_H

#include "util/base/buf.h"

/* Appends @bytes to @out as one zstd frame with a checksum, at a fast level. */
void compress__add_frame(const struct buf *bytes, struct buf *out);

#endif
