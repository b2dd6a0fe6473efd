// SPDX-License-Identifier: GPL-2.0-only
#include "util/elf/symbol-suffix.h"

#include "tests/support/unit.h"

TEST(only_the_suffixes_of_compilers_are_stripped)
{
	static const struct {
		const char *symbol, *stem;
		unsigned int flags;
	} cases[] = {
		{ "parse.isra.0", "parse", SUFFIX_CLONE },
		{ "parse.part.0.constprop.12.cold", "parse", SUFFIX_CLONE | SUFFIX_FRAGMENT },
		{ "parse.__uniq.123.llvm.456", "parse" },
		{ "f(int) [clone .isra.0] [clone .cold]", "f(int)",
		  SUFFIX_CLONE | SUFFIX_FRAGMENT },
		{ "main.coldStart", "main.coldStart" },
		{ "main.cold2", "main.cold2" },
		{ "main.part.func1", "main.part.func1" },
		{ "main.part.", "main.part." },
		{ "at<a.cold]", "at<a.cold]" },
		{ ".cold", ".cold" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct slice name = slice__of(cases[i].symbol, strlen(cases[i].symbol));

		EXPECT_EQ(cases[i].flags, symbol_name__strip_suffixes(&name));
		EXPECT_TRUE(slice__equals(name, cases[i].stem)) TH_LOG("%s", cases[i].symbol);
	}
}

TEST_HARNESS_MAIN
