/* SPDX-License-Identifier: GPL-2.0-only */
/* The basic blocks of a binary, as clang's -fbasic-block-address-map lists them. */
#ifndef PERFX_PGO_PROPELLER_ADDRESS_MAP_H
#define PERFX_PGO_PROPELLER_ADDRESS_MAP_H

#include "util/base/buf.h"
#include "util/elf/binary.h"

#define SHT_LLVM_BB_ADDR_MAP_V0 0x6fff4c08
#define SHT_LLVM_BB_ADDR_MAP	0x6fff4c0a

enum block_flags {
	BLOCK_RETURNS = 1 << 0,
	BLOCK_HAS_TAIL_CALL = 1 << 1,
	BLOCK_IS_LANDING_PAD = 1 << 2,
	BLOCK_CAN_FALL_THROUGH = 1 << 3,
	BLOCK_HAS_INDIRECT_BRANCH = 1 << 4,
};

struct basic_block {
	u64 address;
	u32 size; /* in bytes; may be 0 */
	u32 id;	  /* the compiler's, which is in no address order */
	u32 function_index;
	u32 flags; /* enum block_flags */
};

/* A span of blocks in the map: those of a function, or of one contiguous part of it. */
struct block_span {
	u64 address; /* of the first block */
	u32 first_block, nr_blocks;
};

/* Zeroed is empty. */
struct address_map {
	VEC(struct basic_block) blocks;
	VEC(struct block_span) functions; /* the first block of each is its entry */
	VEC(struct block_span) parts;	  /* by address; a split function has several */
};

bool binary__has_address_map(const struct binary *file);
/* Reads every map section of @file. On failure returns false, and appends the cause to @problem. */
bool address_map__read(struct address_map *map, const struct binary *file, struct buf *problem);
void address_map__exit(struct address_map *map);

/* These return NULL if there is none. */
const struct block_span *address_map__find_part(const struct address_map *map, u64 address);
/* The block that holds @address, or that the padding at @address follows. */
const struct basic_block *address_map__find_block(const struct address_map *map, u64 address);
/* The first block that runs from @address on. It may be empty, or lie after padding. */
const struct basic_block *address_map__find_target(const struct address_map *map, u64 address);

#endif
