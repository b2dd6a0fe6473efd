// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decompression is most of the time that a large file takes, and libelf's zlib is 3 times slower.
 */
#include "util/elf/compressed-section.h"

#include <libdeflate.h>
#include <zstd.h>

#include "util/base/text.h"

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD */

/* The best compression that each format can express. A greater size in the header is false. */
#define MAX_ZLIB_RATIO 1032
#define MAX_ZSTD_RATIO 32768

static bool decompress(u32 type, struct cursor compressed, void *bytes, size_t size)
{
	struct libdeflate_decompressor *zlib;
	bool is_valid;

	if (type == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(bytes, size, compressed.at, compressed.left) == size;
	zlib = mem__check(libdeflate_alloc_decompressor());
	is_valid = type == ELFCOMPRESS_ZLIB &&
		   !libdeflate_zlib_decompress(zlib, compressed.at, compressed.left, bytes, size,
					       NULL);
	libdeflate_free_decompressor(zlib);
	return is_valid;
}

/* Steps over the header. Returns the type of the compression, and sets *@size to the content's. */
static u32 read_header(const struct binary *binary, const struct section *section,
		       struct cursor *cursor, u64 *size)
{
	size_t word_size = binary->is_64_bit ? sizeof(u64) : sizeof(u32);
	u32 type = cursor__u32(cursor);

	/* A .zdebug section starts with "ZLIB" and a big-endian size. */
	if (!(section->flags & SHF_COMPRESSED)) {
		cursor->swap = !HOST_IS_BIG_ENDIAN;
		*size = cursor__u64(cursor);
		return ELFCOMPRESS_ZLIB;
	}
	/* Elf32_Chdr or Elf64_Chdr: the type, padded to a word, the size and the alignment. */
	cursor__bytes(cursor, word_size - sizeof(type));
	*size = cursor__word(cursor, word_size);
	cursor__word(cursor, word_size);
	return type;
}

struct cursor binary__read_section(const struct binary *binary, const struct section *section,
				   void **decompressed)
{
	struct cursor cursor = cursor__over(section->data, section->size, binary->swap);
	const struct cursor corrupt = { .overrun = true };
	u32 type;
	u64 size;

	*decompressed = NULL;
	if (!section->data)
		return corrupt;
	if (!(section->flags & SHF_COMPRESSED) && !text__starts_with(section->name, ".zdebug_"))
		return cursor;
	type = read_header(binary, section, &cursor, &size);
	if (cursor.overrun ||
	    size / (type == COMPRESSED_WITH_ZSTD ? MAX_ZSTD_RATIO : MAX_ZLIB_RATIO) > cursor.left)
		return corrupt;
	*decompressed = mem__alloc_bulk(size);
	return decompress(type, cursor, *decompressed, size) ?
		       cursor__over(*decompressed, size, binary->swap) :
		       corrupt;
}
