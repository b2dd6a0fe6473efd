// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a jitdump, or else a perf map: each address gets the last code that covers it. */
#include "util/symbol/jit/jit-code.h"

#include "tests/support/fuzz.h"

#define MAX_CHECKED 64

static void check_address(const struct jit_codes *codes, const struct symtab *latest,
			  const struct symtab *reused, u64 address)
{
	const struct symbol *symbol = symtab__find(latest, address);
	const char *name = NULL;
	bool is_reused = false;

	vec__for_each(code, codes) {
		if (!code->name || address - code->address >= code->size)
			continue;
		is_reused |= name && strcmp(name, code->name);
		name = code->name;
	}
	if (name != (symbol ? symbol->mangled : NULL) ||
	    is_reused != !!symtab__find(reused, address))
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct symtab latest = {}, reused = {};
	struct jit_codes codes = {};
	struct jit_owners owners = {};
	struct jitdump dump = {};
	struct buf bytes = {};

	buf__add(&bytes, data, size);
	if (jitdump__parse(&dump, &bytes, &codes))
		perf_map__parse(&bytes, &codes);
	jit_codes__flatten(&codes, &latest, &owners);
	jit_codes__find_reused(&codes, true, &reused);
	for (size_t i = 0; i < min(codes.nr, MAX_CHECKED); i++) {
		check_address(&codes, &latest, &reused, codes.at[i].address);
		check_address(&codes, &latest, &reused, codes.at[i].address + codes.at[i].size);
	}
	vec__for_each(body, &dump.bodies) {
		jitdump__find_line(&dump, body, body->code.left / 2);
		if (body->code.left + body->eh_frame.left > size)
			abort();
	}
	symtab__exit(&latest);
	symtab__exit(&reused);
	jitdump__exit(&dump);
	vec__exit(&owners);
	vec__exit(&codes);
	buf__exit(&bytes);
	return 0;
}
