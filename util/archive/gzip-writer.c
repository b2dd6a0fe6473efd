// SPDX-License-Identifier: GPL-2.0-only
/*
 * Workers deflate blocks independently. Each block ends with a flush to a byte boundary, so their
 * concatenation is one stream. Several members would be simpler, but some readers stop after one.
 */
#include "util/archive/gzip-writer.h"

#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#include "util/base/mem.h"

#define BLOCK_SIZE (128 * KiB)
/* Higher levels take several times as long, to save a few percent of a profile. */
#define LEVEL	     1
#define MEMORY_LEVEL 8
/* deflateBound() does not count the empty stored block that a flush adds. */
#define FLUSH_SIZE 16

struct compression {
	const u8 *data;
	size_t size, nr_blocks;
	struct {
		struct buf deflated;
		u32 size, crc;
	} *blocks;
};

static void deflate_block(void *context, size_t index, unsigned int)
{
	const struct compression *compression = context;
	auto block = &compression->blocks[index];
	z_stream stream = { compression->data + index * BLOCK_SIZE,
			    min(compression->size - index * BLOCK_SIZE, BLOCK_SIZE) };

	if (deflateInit2(&stream, LEVEL, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY))
		mem__check(NULL);
	block->size = stream.avail_in;
	block->crc = crc32(0, stream.next_in, block->size);
	stream.avail_out = deflateBound(&stream, block->size) + FLUSH_SIZE;
	stream.next_out = (u8 *)buf__reserve(&block->deflated, stream.avail_out);
	deflate(&stream, index + 1 == compression->nr_blocks ? Z_FINISH : Z_SYNC_FLUSH);
	block->deflated.size = stream.total_out;
	deflateEnd(&stream);
}

void gzip__compress(struct buf *out, const void *data, size_t size, struct pool *pool)
{
	/* No flags and no time; the fastest algorithm; an unknown operating system. */
	static const u8 header[] = { 0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 4, 0xff };
	struct compression compression = { data, size, size / BLOCK_SIZE + 1 };
	u32 crc = 0;

	compression.blocks = mem__zalloc(compression.nr_blocks, sizeof(*compression.blocks));
	pool__for_each(pool, compression.nr_blocks, deflate_block, &compression);
	buf__add(out, header, sizeof(header));
	for (size_t i = 0; i < compression.nr_blocks; i++) {
		auto block = &compression.blocks[i];

		buf__add(out, block->deflated.data, block->deflated.size);
		crc = crc32_combine(crc, block->crc, block->size);
		buf__exit(&block->deflated);
	}
	buf__add_le(out, crc, sizeof(crc));
	buf__add_le(out, size, sizeof(u32));
	free(compression.blocks);
}
