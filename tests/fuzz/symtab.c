// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as an ELF file: its symbols, its FDEs, its PLT stubs and their demangled names. */
#include "util/elf/symtab.h"

#include "util/elf/demangle.h"
#include "util/elf/supplement.h"

#include "tests/support/fuzz.h"

static void check_table(struct symtab *symtab)
{
	struct buf name = {};

	vec__for_each(symbol, &symtab->symbols) {
		if (symbol->size && symtab__find(symtab, symbol->start) != symbol)
			abort();
		name.size = 0;
		demangle(symbol->mangled, &name);
	}
	buf__exit(&name);
	symtab__exit(symtab);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct symtab symbols = {}, stubs = {};
	struct binary *binary;

	if (!size ||
	    binary__from_memory(&binary, "input", memcpy(mem__alloc(size), data, size), size))
		return 0;
	symtab__read_elf(&symbols, (const struct binary *[]){ binary }, 1);
	symtab__read_plt(&stubs, binary, &symbols);
	binary__find_supplement(binary, &(struct cursor){});
	binary__close(binary);
	check_table(&stubs);
	check_table(&symbols);
	return 0;
}
