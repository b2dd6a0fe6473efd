// SPDX-License-Identifier: GPL-2.0-only
/* The input is .debug_line, and serves as the string sections too. */
#include "tests/support/fuzz.h"
#include "util/dwarf/dwarf-lines.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor bytes = cursor__over(data, size, HOST_IS_BIG_ENDIAN);
	struct dwarf_file file = { .lines = bytes, .line_strings = bytes, .strings = bytes };
	struct arena arena = {};
	struct line_table *table = line_table__new(&file, 0, "/base", &arena);
	struct inline_level level;

	for (u64 address = 0; address < 512; address += 5) {
		if (line_table__find(table, address, &level) && level.file &&
		    strlen(level.file) > 2 * size + 7)
			abort();
	}
	arena__exit(&arena);
	return 0;
}
