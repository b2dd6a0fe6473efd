// SPDX-License-Identifier: GPL-2.0-only
/* Compares the rules of real libraries with those that libdw computes. */
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "tests/support/unit.h"
#include "util/unwind/cfi.h"

/* A prime, so that the addresses do not follow the alignment of functions. */
#define ADDRESS_STEP 37

static bool has_same_cfa(const struct rule *rule, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_frame_cfa(frame, &ops, &nr))
		return false;
	if (nr > 1 || ops->atom != DW_OP_bregx)
		return rule->cfa_expression;
	return !rule->cfa_expression && rule->cfa_register == ops->number &&
	       rule->cfa_offset == (s64)ops->number2;
}

/* Returns the offset from the CFA at which register @number is saved, or INT64_MAX. */
static s64 get_expected_offset(Dwarf_Frame *frame, int number)
{
	Dwarf_Op storage[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, number, storage, &ops, &nr) || !nr || ops != storage ||
	    ops[0].atom != DW_OP_call_frame_cfa || ops[nr - 1].atom == DW_OP_stack_value)
		return INT64_MAX;
	return nr == 1 ? 0 : (s64)ops[1].number;
}

static s64 get_actual_offset(const struct rule *rule, int number)
{
	for (const struct saved_register *saved = rule->saved; saved < rule->saved + rule->nr_saved;
	     saved++)
		if (saved->number == number && saved->kind == SAVED_IN_MEMORY && !saved->expression)
			return saved->offset;
	return INT64_MAX;
}

TEST(the_rules_of_the_c_library_are_those_of_libdw)
{
	const struct unwind_arch *arch;
	const struct section *text;
	struct fde_table table;
	struct binary *binary;
	size_t nr_rules = 0;
	Dl_info library;
	Dwarf_CFI *cfi;

	ASSERT_TRUE(dladdr(stdin, &library));
	ASSERT_EQ(0, binary__open(&binary, library.dli_fname));
	arch = unwind_arch__find(binary->machine);
	text = binary__section(binary, ".text");
	cfi = dwarf_getcfi_elf(binary->elf);
	fde_table__open_eh_frame(&table, binary);
	for (u64 address = text->address; address < text->address + text->size;
	     address += ADDRESS_STEP) {
		Dwarf_Frame *frame;
		struct cfi_row row;
		struct fde fde;
		bool has_rule = fde_table__find(&table, address, &fde) &&
				fde__compute_row(&fde, arch, address, &row);

		ASSERT_EQ(!dwarf_cfi_addrframe(cfi, address, &frame), has_rule);
		if (!has_rule)
			continue;
		ASSERT_TRUE(has_same_cfa(&row.rule, frame));
		for (int number = 0; number <= arch->pc; number++)
			ASSERT_EQ(get_expected_offset(frame, number),
				  get_actual_offset(&row.rule, number));
		free(frame);
		nr_rules++;
	}
	EXPECT_LT(10'000, nr_rules);
	fde_table__exit(&table);
	dwarf_cfi_end(cfi);
	binary__close(binary);
}

TEST_HARNESS_MAIN
