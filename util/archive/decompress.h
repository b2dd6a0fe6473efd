/* SPDX-License-Identifier: GPL-2.0-only */
/* Compressed bytes in memory. */
#ifndef PERFX_ARCHIVE_DECOMPRESS_H
#define PERFX_ARCHIVE_DECOMPRESS_H

#include "util/base/buf.h"

/*
 * Appends what @data holds to @out: gzip, xz and zstd are unpacked, and anything else is copied.
 * Returns -EBADMSG if it is corrupt, or -EFBIG if it holds more than @limit bytes.
 */
int unpack__bytes(const void *data, size_t size, struct buf *out, size_t limit);

#endif
