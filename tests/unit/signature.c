// SPDX-License-Identifier: GPL-2.0-only
#include "util/elf/signature.h"

#include "tests/support/unit.h"

static const struct {
	const char *complete, *parameters, *label, *last_part;
} cases[] = {
	{ "", "", "", "" },
	{ "main", "", "main", "main" },
	{ "(x)", "", "(x)", "(x)" },
	{ "a::b(int) const", "(int) const", "a::b", "b" },
	{ "void std::sort<int*>(int*, int*)", "(int*, int*)", "std::sort", "sort" },
	{ "std::pair<int, int> f<char>(char)", "(char)", "f", "f" },
	{ "decltype ({parm#1}+(1)) n::add<int>(int)", "(int)", "n::add", "add" },
	{ "decltype(auto) get<0ul>(T&)", "(T&)", "get", "get" },
	{ "(anonymous namespace)::work(int)", "(int)", "work", "work" },
	{ "a::(anonymous namespace)::b()", "()", "a::b", "b" },
	{ "std::function<void (int)>::operator()(int) const", "(int) const",
	  "std::function::operator()", "operator()" },
	{ "bool std::operator< <char>(S const&)", "(S const&)", "std::operator<", "operator<" },
	{ "S::operator>>(int&)", "(int&)", "S::operator>>", "operator>>" },
	{ "operator new(unsigned long)", "(unsigned long)", "operator new", "operator new" },
	{ "f(int) const::{lambda(int)#1}::_FUN(int)", "(int)", "f::{lambda(int)#1}::_FUN", "_FUN" },
	{ "name[abi:cxx11](int)", "(int)", "name", "name" },
	{ "<F as Fn<fn() -> u8>>::call", "", "<F as Fn<fn() -> u8>>::call", "call" },
	{ "net/http.(*Client).Do", "", "net/http.(*Client).Do", "net/http.(*Client).Do" },
	{ "Lp/A;.<init>(I)V", "(I)V", "p/A.<init>", "A.<init>" },
	{ "[lib<1>.so]", "", "[lib<1>.so]", "[lib<1>.so]" },
	{ "cut(int, std::vec", "(int, std::vec", "cut", "cut" },
};

TEST(parameters_are_found)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_STREQ(cases[i].parameters,
			     cases[i].complete + signature__name_length(cases[i].complete));
}

TEST(names_are_shortened)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buf label = {};
		size_t last_part = signature__shorten(cases[i].complete, false, &label);

		EXPECT_STREQ(cases[i].label, buf__text(&label));
		EXPECT_STREQ(cases[i].last_part, buf__text(&label) + last_part);
		buf__exit(&label);
	}
}

TEST(a_function_is_called_by_its_name_and_not_by_its_types)
{
	const char *name = "std::pair<int, int> app::work<char>(std::string, char)";

	EXPECT_TRUE(signature__is_called(name, "work"));
	EXPECT_TRUE(signature__is_called(name, "app::work<char>"));
	EXPECT_TRUE(signature__is_called(name, "std::pair<int, int> app::work"));
	EXPECT_FALSE(signature__is_called(name, "pair"));
	EXPECT_FALSE(signature__is_called(name, "string"));
	EXPECT_FALSE(signature__is_called(name, "ork"));
	EXPECT_TRUE(signature__is_called("work.cold", "work"));
	EXPECT_TRUE(signature__is_called("S::operator<(int)::{lambda()#1}::_FUN()", "_FUN"));
}

TEST_HARNESS_MAIN
