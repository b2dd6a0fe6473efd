// SPDX-License-Identifier: GPL-2.0-only
/*
 * A map section is a list of functions. Each has its own version, since a linker joins the output
 * of several compilers. Numbers are ULEB128 unless a width is given.
 *
 *	function:	u8 version, features, [number of parts], parts, [profile data]
 *	part:		address, number of blocks, blocks
 *	block:		[id], offset, [number of calls, their ends], size, flags, [u64 hash]
 *
 * The features say which of the optional fields there are. They are a u16 from version 5 on, and a
 * u8 before. Blocks have ids from version 2 on. A block's offset counts from the end of the block
 * before it, and in version 0 from the function. Each call's end counts from the one before, and
 * the size from the last. The oldest type of section has version 0, and omits the first two fields.
 */
#include "util/pgo/propeller/address-map.h"

#include "util/base/hash.h"
#include "util/base/search.h"
#include "util/base/sort.h"
#include "util/elf/compressed-section.h"

#define NEWEST_VERSION 5

enum map_feature {
	HAS_ENTRY_COUNT = 1 << 0,
	HAS_FREQUENCIES = 1 << 1,
	HAS_PROBABILITIES = 1 << 2,
	HAS_SEVERAL_PARTS = 1 << 3,
	OMITS_BLOCKS = 1 << 4,
	HAS_CALLS = 1 << 5,
	HAS_HASHES = 1 << 6,
	HAS_POST_LINK_COUNTS = 1 << 7,
	KNOWN_FEATURES = (1 << 8) - 1,
};

struct relocation_site {
	u64 section_index, offset;
};

struct map_reader {
	struct address_map *map;
	const struct binary *file;
	struct buf *problem;
	struct hash relocations; /* struct relocation_site: the address, in a module */
	/* Of the present section. */
	struct cursor cursor;
	size_t section_index, section_size;
	/* Of the present function. */
	unsigned int version, features;
};

static bool is_map_section(const struct section *section)
{
	return section->data &&
	       (section->type == SHT_LLVM_BB_ADDR_MAP || section->type == SHT_LLVM_BB_ADDR_MAP_V0);
}

bool binary__has_address_map(const struct binary *file)
{
	vec__for_each(section, &file->sections)
		if (is_map_section(section))
			return true;
	return false;
}

/* A map has only absolute relocations, so their types need no test. */
static void read_relocations(struct map_reader *reader, const struct section *section)
{
	const struct binary *file = reader->file;
	struct cursor cursor = cursor__over(section->data, section->size, file->swap);

	while (cursor.left >= sizeof(Elf64_Rela)) {
		struct relocation_site site = { section->info, cursor__u64(&cursor) };
		u64 symbol_index = ELF64_R_SYM(cursor__u64(&cursor));

		*(u64 *)hash__intern(&reader->relocations, &site, sizeof(site), NULL) =
			binary__symbol(file, &file->symtab, symbol_index).address +
			cursor__u64(&cursor);
	}
}

static u64 read_address(struct map_reader *reader)
{
	struct relocation_site site = { reader->section_index,
					reader->section_size - reader->cursor.left };
	u64 address = cursor__word(&reader->cursor, reader->file->is_64_bit ? 8 : 4);
	const u64 *relocated = hash__find(&reader->relocations, &site, sizeof(site));

	return relocated ? *relocated : address;
}

/* A value that does not fit marks the section as corrupt. */
static u32 read_u32(struct map_reader *reader)
{
	u64 value = cursor__uleb(&reader->cursor);

	reader->cursor.overrun |= value > UINT32_MAX;
	return value;
}

static u32 read_block_size(struct map_reader *reader)
{
	u32 nr_calls = reader->features & HAS_CALLS ? read_u32(reader) : 0;
	u64 size = 0;

	for (u64 i = 0; i <= nr_calls && !reader->cursor.overrun; i++)
		size += read_u32(reader);
	reader->cursor.overrun |= size > UINT32_MAX;
	return size;
}

static void read_part(struct map_reader *reader)
{
	struct address_map *map = reader->map;
	u64 start = read_address(reader), end = start;
	u32 nr_blocks = read_u32(reader), first_block = map->blocks.nr;

	if (!nr_blocks || (reader->features & OMITS_BLOCKS))
		return;
	for (u32 i = 0; i < nr_blocks && !reader->cursor.overrun; i++) {
		struct basic_block *block = vec__add(&map->blocks);

		block->function_index = map->functions.nr;
		block->id = reader->version >= 2 ? read_u32(reader) : i;
		block->address = (reader->version ? end : start) + read_u32(reader);
		block->size = read_block_size(reader);
		block->flags = read_u32(reader);
		if (reader->features & HAS_HASHES)
			cursor__u64(&reader->cursor);
		reader->cursor.overrun |=
			block->address < end || ckd_add(&end, block->address, block->size);
	}
	if (!reader->cursor.overrun)
		vec__push(&map->parts, (struct block_span){ map->blocks.at[first_block].address,
							    first_block, nr_blocks });
}

static void skip_numbers(struct cursor *cursor, u64 nr)
{
	while (nr-- && !cursor->overrun)
		cursor__uleb(cursor);
}

/* -mllvm -pgo-analysis-map adds the compiler's own counts. */
static void skip_profile_data(struct map_reader *reader, u32 nr_blocks)
{
	unsigned int features = reader->features;
	bool has_post_link_counts = features & HAS_POST_LINK_COUNTS;

	skip_numbers(&reader->cursor, !!(features & HAS_ENTRY_COUNT));
	for (u32 i = 0; i < nr_blocks && (features & (HAS_FREQUENCIES | HAS_PROBABILITIES)); i++) {
		skip_numbers(&reader->cursor,
			     !!(features & HAS_FREQUENCIES) + has_post_link_counts);
		if (features & HAS_PROBABILITIES)
			skip_numbers(&reader->cursor,
				     (2ULL + has_post_link_counts) * read_u32(reader));
	}
}

static bool read_header(struct map_reader *reader)
{
	reader->version = cursor__u8(&reader->cursor);
	if (reader->version > NEWEST_VERSION) {
		buf__printf(reader->problem,
			    "its address map has version %u, and perfx reads versions up to %d",
			    reader->version, NEWEST_VERSION);
		return false;
	}
	reader->features =
		reader->version >= 5 ? cursor__u16(&reader->cursor) : cursor__u8(&reader->cursor);
	if (reader->features & ~KNOWN_FEATURES) {
		buf__printf(reader->problem, "its address map has the unknown features 0x%x",
			    reader->features & ~KNOWN_FEATURES);
		return false;
	}
	return true;
}

static void read_function(struct map_reader *reader)
{
	struct address_map *map = reader->map;
	u32 nr_parts = reader->features & HAS_SEVERAL_PARTS ? read_u32(reader) : 1;
	struct block_span function = { .first_block = map->blocks.nr };

	for (u32 i = 0; i < nr_parts && !reader->cursor.overrun; i++)
		read_part(reader);
	function.nr_blocks = map->blocks.nr - function.first_block;
	skip_profile_data(reader, function.nr_blocks);
	if (function.nr_blocks) {
		function.address = map->blocks.at[function.first_block].address;
		vec__push(&map->functions, function);
	}
}

static bool read_section(struct map_reader *reader, const struct section *section)
{
	void *decompressed;
	bool is_supported = true;

	reader->section_index = section - reader->file->sections.at;
	reader->cursor = binary__read_section(reader->file, section, &decompressed);
	reader->section_size = reader->cursor.left;
	reader->version = reader->features = 0;
	while (is_supported && reader->cursor.left && !reader->cursor.overrun) {
		is_supported = section->type == SHT_LLVM_BB_ADDR_MAP_V0 || read_header(reader);
		if (is_supported)
			read_function(reader);
	}
	free(decompressed);
	if (is_supported && reader->cursor.overrun)
		buf__printf(reader->problem, "its address map in section %zu is corrupt",
			    reader->section_index);
	return is_supported && !reader->cursor.overrun;
}

bool address_map__read(struct address_map *map, const struct binary *file, struct buf *problem)
{
	struct map_reader reader = { map, file, problem, HASH_OF(u64) };
	bool is_valid = true;

	if (file->type == ET_REL && !file->is_64_bit) {
		buf__add_text(problem, "perfx reads the address maps of 64-bit modules only");
		return false;
	}
	vec__for_each(section, &file->sections)
		if (file->type == ET_REL && section->type == SHT_RELA && section->data &&
		    section->info < file->sections.nr &&
		    is_map_section(&file->sections.at[section->info]))
			read_relocations(&reader, section);
	vec__for_each(section, &file->sections)
		if (is_valid && is_map_section(section))
			is_valid = read_section(&reader, section);
	vec__sort_by(&map->parts, address);
	hash__exit(&reader.relocations);
	return is_valid;
}

void address_map__exit(struct address_map *map)
{
	vec__exit(&map->blocks);
	vec__exit(&map->functions);
	vec__exit(&map->parts);
}

const struct block_span *address_map__find_part(const struct address_map *map, u64 address)
{
	const struct block_span *part =
		search__floor(map->parts.at, map->parts.nr, address, address);
	const struct basic_block *last =
		part ? &map->blocks.at[part->first_block + part->nr_blocks - 1] : NULL;

	return last && address < last->address + last->size ? part : NULL;
}

const struct basic_block *address_map__find_block(const struct address_map *map, u64 address)
{
	const struct block_span *part = address_map__find_part(map, address);

	return part ? search__floor(map->blocks.at + part->first_block, part->nr_blocks, address,
				    address) :
		      NULL;
}

const struct basic_block *address_map__find_target(const struct address_map *map, u64 address)
{
	const struct basic_block *block = address_map__find_block(map, address);

	if (!block)
		return NULL;
	if (address > block->address)
		return address < block->address + block->size ? block : block + 1;
	while (block > map->blocks.at && block[-1].address == address &&
	       block[-1].function_index == block->function_index &&
	       (block[-1].flags & BLOCK_CAN_FALL_THROUGH))
		block--;
	return block;
}
