// SPDX-License-Identifier: GPL-2.0-only
#include "util/archive/decompress.h"

#include <archive.h>
#include <zstd.h>

#include "util/archive/gunzip.h"
#include "util/base/mem.h"

#define STEP	   (256 * KiB)
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

/* These three stop once @out has grown past @end, and return false if @data is corrupt. */

static bool unpack_gzip(const void *data, size_t size, struct buf *out, size_t end)
{
	struct gunzip gunzip;

	gunzip__init(&gunzip);
	gunzip__feed(&gunzip, data, size);
	while (out->size <= end && !gunzip.has_ended) {
		size_t got = gunzip__step(&gunzip, buf__reserve(out, STEP), STEP);

		out->size += got;
	}
	gunzip__exit(&gunzip);
	return !gunzip.corruption;
}

static bool unpack_xz_or_copy(const void *data, size_t size, struct buf *out, size_t end)
{
	struct archive *archive = mem__check(archive_read_new());
	struct archive_entry *entry;
	ssize_t got = -1;

	archive_read_support_filter_xz(archive);
	archive_read_support_format_raw(archive);
	if (!archive_read_open_memory(archive, data, size) &&
	    !archive_read_next_header(archive, &entry))
		while (out->size <= end &&
		       (got = archive_read_data(archive, buf__reserve(out, STEP), STEP)) > 0)
			out->size += got;
	archive_read_free(archive);
	return got >= 0;
}

/* libarchive would also unpack content that starts with the magic number of a compressor. */
static bool unpack_zstd(const void *data, size_t size, struct buf *out, size_t end)
{
	ZSTD_DCtx *context = mem__check(ZSTD_createDCtx());
	ZSTD_inBuffer input = { data, size };
	size_t remaining = 1;

	while (out->size <= end && (remaining || input.pos < size)) {
		ZSTD_outBuffer output = { buf__reserve(out, STEP), STEP };

		remaining = ZSTD_decompressStream(context, &output, &input);
		out->size += output.pos;
		if (ZSTD_isError(remaining) || (input.pos == size && output.pos < STEP))
			break;
	}
	ZSTD_freeDCtx(context);
	return !remaining || out->size > end;
}

static bool has_magic(const void *data, size_t size, const char *magic)
{
	return size > strlen(magic) && !memcmp(data, magic, strlen(magic));
}

int unpack__bytes(const void *data, size_t size, struct buf *out, size_t limit)
{
	auto unpack = has_magic(data, size, GZIP_MAGIC) ? unpack_gzip :
		      has_magic(data, size, ZSTD_MAGIC) ? unpack_zstd :
							  unpack_xz_or_copy;
	size_t end = out->size + limit;

	if (size > UINT32_MAX)
		return -EFBIG;
	if (!unpack(data, size, out, end))
		return -EBADMSG;
	return out->size > end ? -EFBIG : 0;
}
