// SPDX-License-Identifier: GPL-2.0-only
#include "util/elf/demangle.h"

#include "tests/support/unit.h"

struct name_case {
	const char *mangled, *expected; /* NULL if it must be rejected */
};

static const struct name_case cases[] = {
	{ "", NULL },
	{ "main", NULL },
	{ "free@@GLIBC_2.2.5", "free" },
	{ "memcpy@@GLIBC_2.14@plt", "memcpy@plt" },
	{ "cfree@GLIBC_2.2.5", NULL },
	{ "JS:*Symbol @@iterator", NULL },
	{ "_Z3addi@plt", "add(int)@plt" },
	/* Rust */
	{ "_RINvCs1_4demo6narrowKo7b_EB2_", "demo::narrow::<123>" },
	{ "_RINvCs1_4demo4wideKo10000000000000000_EB2_", "demo::wide::<0x10000000000000000>" },
	{ "_RINvCs1_4demo4wideKnn80000000000000000000000000000000_EB2_",
	  "demo::wide::<-0x80000000000000000000000000000000>" },
	{ "_RNvCs1_4demou9gre_6ka8i", "demo::größe" },
	{ "_ZN4demo23gr$uf6$$udf$e$LT$a$GT$x17h8b5c846402833d9cE", "demo::größe<a>x" },
	{ "_ZN4demo16_$u6f22$$u20000$17h8b5c846402833d9cE", "demo::漢𠀀" },
	{ "_ZN4demo28_$u7b$$u7b$closure$u7d$$u7d$17h8b5c846402833d9cE", "demo::{{closure}}" },
	/* D */
	{ "_Dmain", "D main" },
	{ "_D4shop4Cart5totalMFiZl", "shop.Cart.total(int)" },
	{ "_D4shop3addFSQl4CartQiZv", "shop.add(shop.Cart, shop.Cart)" },
	{ "_DYNAMIC", NULL },
	/* OCaml 4 and 5 */
	{ "camlLedger__tally_up_81", "Ledger.tally_up_81" },
	{ "camlStdlib__List.map_334", "Stdlib.List.map_334" },
	{ "camlLedger__$2b$2b_7", "Ledger.++_7" },
	{ "camlLedger__$00", NULL },
	{ "caml_alloc", NULL },
	/* JVM */
	{ "Lshop/Cart;total(Ljava/lang/String;[[IZ)J",
	  "long shop.Cart.total(java.lang.String, int[][], boolean)" },
	{ "Lshop/Cart$Item;<init>()V", "void shop.Cart$Item.<init>()" },
	{ "LMain;names()[Ljava/lang/String;", "java.lang.String[] Main.names()" },
	{ "Lshop/Cart;::total", NULL },
	{ "Lshop/Cart;total(X)V", NULL },
	{ "Lshop/Cart;total(Ljava)La;", NULL },
	{ "Load(int)", NULL },
};

static const struct name_case ada_cases[] = {
	{ "ledger__tally_up", "ledger.tally_up" },
	{ "ledger__Oadd__2", "ledger.\"+\"" },
	{ "_ada_main", "main" },
	{ "ledger__Tally", NULL },
};

static void check_cases(struct __test_metadata *_metadata,
			bool (*demangler)(const char *, struct buf *), const struct name_case *all,
			size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		struct buf name __cleanup(buf__exit) = {};

		buf__add_char(&name, '>');
		EXPECT_EQ(!!all[i].expected, demangler(all[i].mangled, &name))
		TH_LOG("%s", all[i].mangled);
		EXPECT_STREQ(all[i].expected ?: "", buf__text(&name) + 1);
	}
}

TEST(each_language_gives_its_source_name)
{
	check_cases(_metadata, demangle, cases, ARRAY_SIZE(cases));
	check_cases(_metadata, demangle_ada, ada_cases, ARRAY_SIZE(ada_cases));
}

/* Each parameter is an associative array whose key and value refer to the parameter before. */
TEST(an_exponential_d_name_is_rejected)
{
	struct buf mangled __cleanup(buf__exit) = {}, name __cleanup(buf__exit) = {};

	buf__add_text(&mangled, "_D1fFAAAAi");
	for (int depth = 1; depth <= 60; depth++) {
		size_t size;

		buf__add_text(&mangled, "HQgQi");
		size = mangled.size;
		buf__add_text(&mangled, "Zv");
		if (depth == 3 || depth == 60)
			EXPECT_EQ(depth == 3, demangle(buf__text(&mangled), &name));
		mangled.size = size;
	}
}

TEST_HARNESS_MAIN
