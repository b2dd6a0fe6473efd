// SPDX-License-Identifier: GPL-2.0-only
/* Each line is a name for the demanglers. One that fails must append nothing. */
#include "util/elf/demangle.h"

#include <stdlib.h>

#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = mem__check(strndup(size ? (const char *)data : "", size)), *rest = text;
	struct buf out = {};

	for (const char *name; (name = strsep(&rest, "\n")); out.size = 0)
		if (!demangle(name, &out) && !demangle_ada(name, &out) && out.size)
			abort();
	buf__exit(&out);
	free(text);
	return 0;
}
