// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a line index. One that parses gives the same chains after it is written again. */
#include "util/dwarf/line-index.h"

#include "tests/support/fuzz.h"

static bool is_same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static void check_same_chains(const struct inline_chain *a, const struct inline_chain *b)
{
	if (a->nr != b->nr)
		abort();
	for (size_t i = 0; i < a->nr; i++) {
		const struct inline_level *left = &a->at[i], *right = &b->at[i];

		if (!is_same_text(left->name, right->name) ||
		    !is_same_text(left->file, right->file) ||
		    !is_same_text(left->linkage_name, right->linkage_name) ||
		    left->line != right->line || left->discriminator != right->discriminator ||
		    left->function_line != right->function_line)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct line_index_builder builder __cleanup(line_index_builder__exit) = {};
	struct line_index original __cleanup(line_index__exit) = {};
	struct line_index copy __cleanup(line_index__exit) = {};
	struct inline_chain expected __cleanup(vec__cleanup) = {};
	struct inline_chain actual __cleanup(vec__cleanup) = {};
	struct buf bytes __cleanup(buf__exit) = {};

	line_index__parse(&original, cursor__over(data, size, false));
	vec__for_each(entry, &original.entries) {
		if (!line_index__find(&original, entry->address, &expected))
			abort();
		line_index_builder__add(&builder, entry->address, &expected);
	}
	line_index_builder__write(&builder, &bytes);
	if (line_index__parse(&copy, cursor__over(bytes.data, bytes.size, false)))
		abort();
	vec__for_each(entry, &original.entries) {
		line_index__find(&original, entry->address, &expected);
		line_index__find(&copy, entry->address, &actual);
		check_same_chains(&expected, &actual);
	}
	return 0;
}
