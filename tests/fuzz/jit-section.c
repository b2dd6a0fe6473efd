// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a recording's section of JIT files, and as a file that is stored in one. */
#include "util/symbol/jit/jit-section.h"

#include <stdlib.h>

#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct buf content __cleanup(buf__exit) = {};
	struct buf entry __cleanup(buf__exit) = {};
	struct buf section __cleanup(buf__exit) = {};

	jit_section__read_file(data, size, 7, "", &content);
	content.size = 0;
	buf__add(&content, data, size);
	jit_section__format_entry(7, "/jit-7.dump", &content, &entry);
	jit_section__add_entry(&section, &entry);
	content.size = 0;
	if (size &&
	    (jit_section__read_file(section.data, section.size, 7, "/jit-7.dump", &content) ||
	     content.size != size || memcmp(content.data, data, size)))
		abort();
	return 0;
}
