// SPDX-License-Identifier: GPL-2.0-only
/* Reads the types of tests/programs/types.c, and compares them with this compiler's layout. */
#include "util/dwarf/types.h"

#include "tests/support/unit.h"
#include "util/elf/binary.h"

#include "tests/programs/types.c" /* NOLINT(bugprone-suspicious-include) */

FIXTURE(program)
{
	struct binary *binary;
	struct types *types;
};

FIXTURE_VARIANT(program)
{
	const char *compiler;
};

FIXTURE_VARIANT_ADD(program, gcc_dwarf5){ "gcc -gdwarf-5" };
FIXTURE_VARIANT_ADD(program, gcc_dwarf2){ "gcc -gdwarf-2 -gstrict-dwarf" };
FIXTURE_VARIANT_ADD(program, clang){ "clang-22 -g" };
FIXTURE_VARIANT_ADD(program, btf){ "gcc -gbtf" };

FIXTURE_SETUP(program)
{
	char path[] = "/tmp/perfx-types-XXXXXX", command[256];

	close(mkstemp(path));
	snprintf(command, sizeof(command), "%s -O1 -shared -nostdlib -fPIC %s -o %s",
		 variant->compiler, "tests/programs/types.c", path);
	ASSERT_EQ(0, system(command)); /* NOLINT(bugprone-command-processor) */
	ASSERT_EQ(0, binary__open(&self->binary, path));
	self->types = types__new(self->binary, NULL, NULL);
	unlink(path);
}

FIXTURE_TEARDOWN(program)
{
	types__delete(self->types);
	binary__close(self->binary);
}

static const char *format_access(const struct type *type, u64 offset, u32 size, struct buf *path)
{
	struct member_access access = { offset, size };

	path->size = 0;
	type__resolve_access(type, &access, path);
	return buf__text(path);
}

#define EXPECT_PATH(member, size) \
	EXPECT_STREQ("." #member, format_access(item, offsetof(struct item, member), size, &path))

TEST_F(program, has_members_and_variables)
{
	const struct type *item = types__find_type(self->types, "struct item");
	const struct typed_function *function = types__find_prototype(self->types, "sum_items");
	struct buf path __cleanup(buf__exit) = {};
	struct elf_symbol symbol;
	struct member member;

	ASSERT_NE(NULL, item);
	EXPECT_EQ(sizeof(struct item), item->size);
	ASSERT_TRUE(type__find_member(item, "high", &member));
	EXPECT_EQ(offsetof(struct item, high), member.offset);
	EXPECT_TRUE(member.type->is_signed);
	ASSERT_TRUE(type__find_member(item, "level", &member));
	EXPECT_EQ(13 * 8 + 3, 8 * member.offset + member.bit_offset);
	EXPECT_EQ(9, member.bit_size);
	ASSERT_TRUE(type__find_member(item, "handle", &member));
	EXPECT_STREQ("struct opaque *", member.type->name);
	EXPECT_TRUE(type__get_target(member.type)->is_declaration);
	EXPECT_FALSE(type__find_member(item, "counter", &member));

	EXPECT_PATH(name[4], 1);
	EXPECT_PATH(whole, 8);
	EXPECT_PATH(low, 2);
	EXPECT_PATH(high, 0);
	EXPECT_PATH(references.counter, 4);
	EXPECT_PATH(tail[2], 8);
	EXPECT_PATH(grid[1][2], 4);

	ASSERT_TRUE(binary__find_symbol(self->binary, "counts", &symbol));
	EXPECT_STREQ("count_t[4]", types__find_global(self->types, "counts", symbol.address)->name);

	ASSERT_NE(NULL, function);
	ASSERT_EQ(2, function->nr_parameters);
	EXPECT_STREQ("limit", function->variables[1].name);
	EXPECT_STREQ("struct item", type__get_target(function->variables[0].type)->name);
	EXPECT_EQ(8, function->return_type->size);

	ASSERT_TRUE(binary__find_symbol(self->binary, "sum_items", &symbol));
	function = types__find_function_at(self->types, symbol.address);
	ASSERT_EQ(types__has_dwarf(self->types), !!function);
	if (function) {
		const struct location *location = variable__find_location(
			typed_function__find_variable(function, "limit", symbol.address),
			symbol.address);

		/* The second argument is in rsi or x1. */
		ASSERT_NE(NULL, location);
		EXPECT_EQ(LOCATION_REGISTER, location->kind);
		EXPECT_EQ(self->binary->machine == EM_X86_64 ? 4 : 1, location->reg);
	}
}

TEST(the_running_kernel_has_prototypes)
{
	struct types *types = types__load_btf("/sys/kernel/btf/vmlinux", NULL);
	const struct typed_function *function;
	struct member member;

	if (access("/sys/kernel/btf/vmlinux", R_OK))
		SKIP(return, "the kernel has no BTF");
	ASSERT_NE(NULL, types);
	function = types__find_prototype(types, "vfs_read");
	ASSERT_NE(NULL, function);
	ASSERT_TRUE(type__find_member(type__get_target(function->variables[0].type), "f_flags",
				      &member));
	EXPECT_STREQ("unsigned int", member.type->name);
	types__delete(types);
}

TEST_HARNESS_MAIN
