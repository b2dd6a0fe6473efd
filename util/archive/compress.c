// SPDX-License-Identifier: GPL-2.0-only
#include "util/archive/compress.h"

#include <zstd.h>

#include "util/base/mem.h"

void compress__add_frame(const struct buf *bytes, struct buf *out)
{
	ZSTD_CCtx *zstd = mem__check(ZSTD_createCCtx());
	size_t size = ZSTD_compressBound(bytes->size);

	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	size = ZSTD_compress2(zstd, buf__reserve(out, size), size, bytes->data, bytes->size);
	if (ZSTD_isError(size))
		fatal__out_of_memory();
	out->size += size;
	ZSTD_freeCCtx(zstd);
}
