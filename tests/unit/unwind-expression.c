// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include "tests/support/unit.h"
#include "util/unwind/rule.h"

#define CFA 0x1010

static const u64 stack[] = { 11, 22, 0x0707070707070707 };
static const struct unwind_state state = {
	.registers = { [7] = 0x1000, [16] = 0x40102b },
	.known = BIT(7) | BIT(16),
	.stack = (const u8 *)stack,
	.stack_address = 0x1000,
	.stack_size = sizeof(stack),
};

/* Returns the value, or the negated reason why there is none. */
static s64 evaluate(const u8 *expression, const u64 *cfa)
{
	u64 value;
	enum unwind_end end = expression__evaluate(expression, &state, cfa, &value);

	return end ? -(s64)end : (s64)value;
}

#define OP(name, ...) DW_OP_##name __VA_OPT__(, ) __VA_ARGS__
#define RUN(cfa, ...) evaluate((u8[]){ sizeof((u8[]){ __VA_ARGS__ }), __VA_ARGS__ }, cfa)
#define VALUE(...)    RUN(NULL, __VA_ARGS__)
#define FROM_CFA(...) RUN(&(u64){ CFA }, __VA_ARGS__)

TEST(the_plt_expression_depends_on_the_pc)
{
	EXPECT_EQ(0x1010, VALUE(OP(breg7, 8), OP(breg16, 0), OP(lit15), OP(and), OP(lit11), OP(ge),
				OP(lit3), OP(shl), OP(plus)));
}

TEST(operands_are_taken_in_order_and_signed)
{
	EXPECT_EQ(5, VALUE(OP(lit7), OP(lit2), OP(minus)));
	EXPECT_EQ(-30, VALUE(OP(const1s, -90), OP(lit3), OP(div)));
	EXPECT_EQ(-32, VALUE(OP(consts, 0x80, 0x7f), OP(lit2), OP(shra)));
	EXPECT_EQ(1, VALUE(OP(const2s, 0xff, 0xff), OP(lit0), OP(lt)));
	EXPECT_EQ(0xffffffff, VALUE(OP(const4u, 0xff, 0xff, 0xff, 0xff)));
	EXPECT_EQ(INT64_MIN, VALUE(OP(lit1), OP(constu, 63), OP(shl), OP(consts, 0x7f), OP(div)));
}

TEST(rot_makes_the_top_entry_the_third)
{
	EXPECT_EQ(2, VALUE(OP(lit1), OP(lit2), OP(lit3), OP(rot)));
	EXPECT_EQ(3, VALUE(OP(lit1), OP(lit2), OP(lit3), OP(rot), OP(pick, 2)));
	EXPECT_EQ(1, VALUE(OP(lit1), OP(lit2), OP(swap), OP(over), OP(drop)));
}

TEST(the_expression_of_a_register_starts_from_the_cfa)
{
	EXPECT_EQ(22, FROM_CFA(OP(lit8), OP(minus), OP(deref)));
	EXPECT_EQ(0x0707, FROM_CFA(OP(deref_size, 2)));
	EXPECT_EQ(0x1008, FROM_CFA(OP(bregx, 7, 8)));
}

TEST(a_branch_counts_bytes)
{
	EXPECT_EQ(9, VALUE(OP(lit9), OP(lit1), OP(bra, 1, 0), OP(lit5), OP(nop)));
	EXPECT_EQ(5, VALUE(OP(lit9), OP(lit0), OP(bra, 1, 0), OP(lit5), OP(nop)));
}

TEST(each_fault_has_its_reason)
{
	EXPECT_EQ(-UNWIND_SHORT_COPY, VALUE(OP(breg7, 17), OP(deref)));
	EXPECT_EQ(-UNWIND_BAD_FRAME, VALUE(OP(breg7, 0x78), OP(deref)));
	EXPECT_EQ(-UNWIND_BAD_FRAME, VALUE(OP(breg3, 0)));
	EXPECT_EQ(-UNWIND_NO_RULES, VALUE(OP(lit1), OP(lit0), OP(mod)));
	EXPECT_EQ(-UNWIND_NO_RULES, VALUE(OP(lit1), OP(plus)));
	EXPECT_EQ(-UNWIND_NO_RULES, VALUE(OP(const2u, 1)));
	EXPECT_EQ(-UNWIND_NO_RULES, VALUE(OP(skip, 0xfd, 0xff)));
	EXPECT_EQ(-UNWIND_NO_RULES, VALUE(OP(lit1), OP(skip, 0xfb, 0xff)));
	EXPECT_EQ(-UNWIND_NO_RULES, VALUE(OP(lit1), OP(skip, 1, 0)));
}

TEST_HARNESS_MAIN
