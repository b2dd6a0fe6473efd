// SPDX-License-Identifier: GPL-2.0-only
#include "util/pgo/propeller/address-map.h"

#include "tests/support/unit.h"

#define ADDRESS 0x00, 0x10, 0, 0, 0, 0, 0, 0
#define HASH	1, 2, 3, 4, 5, 6, 7, 8

/* One line for each block: its address, id, size and flags. */
static void format_block(const struct basic_block *block, struct buf *out)
{
	buf__printf(out, "%" PRIx64 " %u %u %u\n", block->address, block->id, block->size,
		    block->flags);
}

/* Appends the blocks of @file, or else the problem. */
static void describe_map(const struct binary *file, struct buf *out)
{
	struct address_map map = {};

	if (address_map__read(&map, file, out))
		vec__for_each(block, &map.blocks)
			format_block(block, out);
	address_map__exit(&map);
}

static const char *describe_section(u32 type, const u8 *data, size_t size, struct buf *out)
{
	struct section section = { .name = "", .data = data, .size = size, .type = type };

	out->size = 0;
	describe_map(&(struct binary){ .is_64_bit = true, .sections = { &section, 1 } }, out);
	return buf__text(out);
}

/* Appends the blocks that the llvm-readobj of @version lists for the file at @path. */
static void describe_with_readobj(int version, const char *path, struct buf *out)
{
	static const char *const flag_names[] = { "HasReturn", "HasTailCall", "IsEHPad",
						  "CanFallThrough", "HasIndirectBranch" };
	char *command = mem__printf("llvm-readobj-%d --bb-addr-map %s", version, path);
	FILE *dump = mem__check(popen(command, "r")); /* NOLINT(bugprone-command-processor) */
	struct basic_block block = {};
	char line[256], key[64], value[64];
	u64 base = 0;

	while (fgets(line, sizeof(line), dump)) {
		if (sscanf(line, " %63[^:]: %63s", key, value) != 2)
			continue;
		if (!strcmp(key, "Base Address"))
			base = strtoull(value, NULL, 0);
		else if (!strcmp(key, "ID"))
			block = (struct basic_block){ .id = strtoul(value, NULL, 0) };
		else if (!strcmp(key, "Offset"))
			block.address = base + strtoull(value, NULL, 0);
		else if (!strcmp(key, "Size"))
			block.size = strtoul(value, NULL, 0);
		for (size_t i = 0; i < ARRAY_SIZE(flag_names); i++)
			if (!strcmp(key, flag_names[i]) && !strcmp(value, "Yes"))
				block.flags |= BIT(i);
		if (!strcmp(key, "HasIndirectBranch"))
			format_block(&block, out);
	}
	pclose(dump);
	free(command);
}

TEST(the_map_equals_that_of_llvm_readobj)
{
	static const struct {
		int version;
		const char *flags;
	} builds[] = {
		{ 19, "" },
		{ 19,
		  "--target=aarch64-linux-gnu -mllvm -pgo-analysis-map=func-entry-count,bb-freq,br-prob" },
		{ 22, "--target=aarch64-linux-gnu -ffunction-sections" },
		{ 22, "-mllvm -emit-bb-hash -mllvm -pgo-analysis-map=all" },
		{ 22, "--target=x86_64-linux-gnu -fbasic-block-sections=all" },
		{ 22, "--target=i386-linux-gnu -Wl,--compress-sections=.llvm_bb_addr_map=zlib" },
	};
	char path[] = "/tmp/address-map-XXXXXX";

	ASSERT_EQ(0, close(mkstemp(path)));
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		struct buf actual __cleanup(buf__exit) = {}, expected __cleanup(buf__exit) = {};
		char *command =
			mem__printf("clang-%d -O2 -fPIC -shared -nostdlib --ld-path=ld.lld-22 "
				    "-fbasic-block-address-map %s tests/programs/blocks.c -o %s",
				    builds[i].version, builds[i].flags, path);
		struct binary *file;

		ASSERT_EQ(0, system(command)); /* NOLINT(bugprone-command-processor) */
		free(command);
		ASSERT_EQ(0, binary__open(&file, path));
		describe_map(file, &actual);
		binary__close(file);
		describe_with_readobj(builds[i].version, path, &expected);
		EXPECT_GT(expected.size, 100);
		EXPECT_STREQ(buf__text(&expected), buf__text(&actual));
	}
	unlink(path);
}

TEST(each_version_is_read_and_no_truncated_map_is)
{
	static const struct {
		u32 type;
		size_t size;
		u8 data[48];
	} maps[] = {
		{ SHT_LLVM_BB_ADDR_MAP_V0, 15, { ADDRESS, 2, 0, 4, 8, 16, 9, 1 } },
		{ SHT_LLVM_BB_ADDR_MAP, 17, { 0, 0, ADDRESS, 2, 0, 4, 8, 16, 9, 1 } },
		{ SHT_LLVM_BB_ADDR_MAP, 17, { 1, 0, ADDRESS, 2, 0, 4, 8, 12, 9, 1 } },
		{ SHT_LLVM_BB_ADDR_MAP, 19, { 2, 0, ADDRESS, 2, 0, 0, 4, 8, 1, 12, 9, 1 } },
		{ SHT_LLVM_BB_ADDR_MAP,
		  23,
		  { 3, 0x20, ADDRESS, 2, 0, 0, 0, 4, 8, 1, 12, 2, 5, 3, 1, 1 } },
		{ SHT_LLVM_BB_ADDR_MAP,
		  35,
		  { 4, 0x40, ADDRESS, 2, 0, 0, 4, 8, HASH, 1, 12, 9, 1, HASH } },
		/* The blocks are followed by the counts of the entry, blocks and successors. */
		{ SHT_LLVM_BB_ADDR_MAP, 30, { 5, 0x87, 0, ADDRESS, 2, 0, 0, 4, 8, 1, 12, 9,
					      1, 7,    7, 7,	   1, 1, 7, 7, 7, 7, 0 } },
	};
	struct buf text __cleanup(buf__exit) = {};

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++) {
		EXPECT_STREQ("1000 0 4 8\n1010 1 9 1\n",
			     describe_section(maps[i].type, maps[i].data, maps[i].size, &text));
		for (size_t size = 1; size < maps[i].size; size++)
			EXPECT_STREQ("its address map in section 0 is corrupt",
				     describe_section(maps[i].type, maps[i].data, size, &text));
	}
}

TEST(a_newer_map_is_rejected_by_its_number)
{
	struct buf text __cleanup(buf__exit) = {};

	EXPECT_STREQ(
		"its address map has version 6, and perfx reads versions up to 5",
		describe_section(SHT_LLVM_BB_ADDR_MAP, (u8[]){ 6, 0, 0, ADDRESS, 0 }, 12, &text));
	EXPECT_STREQ(
		"its address map has the unknown features 0x100",
		describe_section(SHT_LLVM_BB_ADDR_MAP, (u8[]){ 5, 0, 1, ADDRESS, 0 }, 12, &text));
}

TEST_HARNESS_MAIN
