// SPDX-License-Identifier: GPL-2.0-only
/* Reads an address map. The input is a byte that chooses the kind of file, and then the section. */
#include "util/pgo/propeller/address-map.h"

#include "tests/support/fuzz.h"

static void check_address(const struct address_map *map, u64 address)
{
	const struct basic_block *block = address_map__find_block(map, address);
	const struct basic_block *target = address_map__find_target(map, address);

	if (!block != !target)
		abort();
	if (block && (block->address > address || target->function_index != block->function_index ||
		      target >= map->blocks.at + map->blocks.nr))
		abort();
}

static void check_block(const struct address_map *map, const struct basic_block *block)
{
	const struct block_span *function = &map->functions.at[block->function_index];

	if ((u32)(block - map->blocks.at) - function->first_block >= function->nr_blocks)
		abort();
	check_address(map, block->address);
	check_address(map, block->address + block->size);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor input = cursor__over(data, size, false);
	u8 kind = cursor__u8(&input);
	struct section section = { .name = "",
				   .data = input.at,
				   .size = input.left,
				   .type = kind & 1 ? SHT_LLVM_BB_ADDR_MAP_V0 :
						      SHT_LLVM_BB_ADDR_MAP };
	struct binary file = { .is_64_bit = !(kind & 2),
			       .swap = kind & 4,
			       .sections = { &section, 1 } };
	struct buf problem __cleanup(buf__exit) = {};
	struct address_map map = {};

	if (address_map__read(&map, &file, &problem)) {
		vec__for_each(block, &map.blocks)
			check_block(&map, block);
	} else if (!problem.size) {
		abort();
	}
	address_map__exit(&map);
	return 0;
}
