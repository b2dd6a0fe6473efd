// SPDX-License-Identifier: GPL-2.0-only
#include "util/probe/abi.h"
#include "util/probe/spec.h"

#include "tests/support/unit.h"

static int parse(struct probe_spec *spec, const char *text)
{
	struct buf messages __cleanup(buf__exit) = {};

	return probe_spec__parse(spec, text, &(struct diag){ .transcript = &messages });
}

TEST(locations_are_split_into_their_parts)
{
	static const char *const cases[][5] = {
		/* The text, then its path, scope, function and terms. */
		{ "kprobe:vfs_read count", "", "", "vfs_read", "" },
		{ "kretprobe:ext4:ext4_*/period=2,call-graph=fp/ $retval", "", "ext4", "ext4_*",
		  "period=2,call-graph=fp" },
		{ "uprobe:/a/b\\ c\\:d:ns::f<int, char>", "/a/b c:d", "", "ns::f<int, char>", "" },
		{ "uprobe:./app:net/http.(*conn).serve", "./app", "", "net/http.(*conn).serve",
		  "" },
		{ "uprobe:./app:operator+", "./app", "", "operator+", "" },
		{ "usdt:libc:libc:setjmp", "libc", "libc", "setjmp", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *list = mem__printf("%s,cs", cases[i][0]);
		struct probe_spec spec;

		EXPECT_EQ(strlen(cases[i][0]), probe_spec__get_length(list));
		ASSERT_EQ(0, parse(&spec, cases[i][0]));
		EXPECT_STREQ(cases[i][1], spec.path ?: "");
		EXPECT_STREQ(cases[i][2], spec.scope ?: "");
		EXPECT_STREQ(cases[i][3], spec.function);
		EXPECT_STREQ(cases[i][4], spec.terms);
		probe_spec__exit(&spec);
		free(list);
	}
}

TEST(malformed_probes_are_usage_errors)
{
	static const char *const cases[] = {
		"kprobe:",	  "uprobe:app",		"uprobe::f",	 "kprobe:a:b:c",
		"kretprobe:f+4",  "kprobe:f a->",	"kprobe:f a[x]", "kprobe:f a:",
		"kprobe:f %di#x", "kprobe:f n=$params", "kprobe:f 1",	 "kprobe:f,g",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct probe_spec spec;

		EXPECT_EQ(-EUSAGE, parse(&spec, cases[i]))
		TH_LOG("%s", cases[i]);
		probe_spec__exit(&spec);
	}
}

TEST(usdt_operands_give_locations)
{
	static const struct {
		u16 machine;
		const char *text;
		enum location_kind kind;
		const char *base;
		s64 offset;
		int size;
	} cases[] = {
		{ EM_X86_64, "-4@%edi", LOCATION_REGISTER, "%di", 0, -4 },
		{ EM_X86_64, "1@%dl", LOCATION_REGISTER, "%dx", 0, 1 },
		{ EM_X86_64, "1@%dil", LOCATION_REGISTER, "%di", 0, 1 },
		{ EM_X86_64, "2@%r10w", LOCATION_REGISTER, "%r10", 0, 2 },
		{ EM_X86_64, "8@-24(%rbp)", LOCATION_MEMORY, "%bp", -24, 8 },
		{ EM_X86_64, "-4@$-5", LOCATION_CONSTANT, "", -5, -4 },
		{ EM_X86_64, "4@8+totals(%rip)", LOCATION_STATIC, "totals", 8, 4 },
		{ EM_AARCH64, "-8@[sp, 12]", LOCATION_MEMORY, "%sp", 12, -8 },
		{ EM_AARCH64, "4@w19", LOCATION_REGISTER, "%x19", 0, 4 },
		{ EM_AARCH64, "4@7", LOCATION_CONSTANT, "", 7, 4 },
	};
	struct usdt_operand operand;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct abi *abi = abi__find(cases[i].machine, false);
		char *operands = mem__printf("8@[x1, 8] %s", cases[i].text);

		ASSERT_EQ(0, abi__parse_usdt_operand(abi, operands, 1, &operand));
		EXPECT_EQ(cases[i].kind, operand.location.kind);
		EXPECT_STREQ(cases[i].base, cases[i].kind <= LOCATION_MEMORY ?
						    abi->registers[operand.location.reg] :
						    operand.symbol);
		EXPECT_EQ(cases[i].offset, operand.location.offset);
		EXPECT_EQ(cases[i].size, operand.is_signed ? -operand.size : operand.size);
		EXPECT_EQ(-ENOENT, abi__parse_usdt_operand(abi, operands, 2, &operand));
		free(operands);
	}
	for (u32 index = 0; index < 3; index++)
		EXPECT_EQ(-EOPNOTSUPP, abi__parse_usdt_operand(abi__find(EM_X86_64, false),
							       "1@%ah 8@(%rax,%rbx,8) 8f@%xmm0",
							       index, &operand));
}

TEST_HARNESS_MAIN
