// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a kallsyms give tables that are in order, however they are moved. */
#include "util/symbol/kernel/kallsyms.h"

#include "tests/support/fuzz.h"

static void check_part(const struct kallsyms_part *part, u64 shift)
{
	struct symtab symtab = {};

	kallsyms_part__fill(part, part->text_start, shift, &symtab);
	vec__for_each(symbol, &symtab.symbols)
		if (symtab__find(&symtab, symbol->start) != symbol)
			abort();
	symtab__exit(&symtab);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct kallsyms_part *module;
	struct kallsyms kallsyms = {};
	struct buf text = {};

	buf__add(&text, data, size);
	kallsyms__parse(&kallsyms, &text);
	buf__exit(&text);
	hash__for_each(module, &kallsyms.modules)
		check_part(module, -module->text_start);
	kallsyms__merge_modules(&kallsyms);
	check_part(&kallsyms.core, -kallsyms__address(&kallsyms, "_text") / 2);
	kallsyms__exit(&kallsyms);
	return 0;
}
