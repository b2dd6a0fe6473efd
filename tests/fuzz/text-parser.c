// SPDX-License-Identifier: GPL-2.0-only
/* The parser of text alone: far faster than a session, and with no spare bytes after its input. */
#include "tests/support/fuzz.h"
#include "util/input/text/parser.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct slice text = slice__of((const char *)data, size);
	struct arena arena = {};
	struct parsed_text parsed = { .arena = &arena };
	struct perfcollect maps;
	struct text_parser parser;
	struct shared_table *names = mem__zalloc(1, sizeof(*names));
	struct dialect dialect = {};

	perfcollect__init(&maps);
	text_parser__init(&parser, &dialect, names, &maps);
	dialect__detect(&dialect, text);
	text_parser__parse(&parser, text, &parsed);
	text_parser__parse(&parser, dialect__find_complete_part(&dialect, text), &parsed);
	vec__exit(&parsed.items);
	text_parser__exit(&parser);
	free(names);
	perfcollect__exit(&maps);
	arena__exit(&arena);
	return 0;
}
