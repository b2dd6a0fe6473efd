// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as an ELF file with Go's function table: its functions, lines and inlined calls. */
#include "util/elf/go-table.h"

#include "tests/support/fuzz-binary.h"

#define MAX_FUNCTIONS 64

static void check_address(const struct go_table *table, u64 address)
{
	struct go_levels levels = {};

	go_table__find_frame_size(table, address);
	go_table__find_levels(table, address, &levels);
	vec__for_each(level, &levels)
		if (!strlen(level->function) || !strlen(level->file))
			abort();
	vec__exit(&levels);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct binary *binary = size ? fuzz__binary(data, size) : NULL;
	struct go_function function;
	struct go_table table;
	bool has_table = binary && go_table__open(&table, binary);

	for (u64 i = 0; has_table && i < min(table.nr_functions, MAX_FUNCTIONS); i++) {
		if (!go_table__get_function(&table, i, &function))
			continue;
		if (!function.size || function.name_offset >= table.names.left)
			abort();
		check_address(&table, function.start);
		check_address(&table, function.start + function.size / 2);
	}
	binary__close(binary);
	return 0;
}
