/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses the C that follows "print fmt:" in a tracepoint's format file. */
#ifndef PERFX_TRACEPOINT_PRINT_PARSER_H
#define PERFX_TRACEPOINT_PRINT_PARSER_H

#include "util/tracepoint/print-arg.h"

struct print_parser {
	const char *at;
	struct tep_event *event;
	const struct named_value *strings; /* the kernel's constant strings, by address */
	struct arena *arena;
	bool has_failed; /* results are then meaningless, but never NULL */
	/* private */
	bool has_unknown_name;
	unsigned int depth;
};

/* Consumes adjacent string literals, and returns their text. */
const char *print_parser__consume_string(struct print_parser *parser);
/* Consumes a comma and an expression. */
const struct print_arg *print_parser__consume_argument(struct print_parser *parser);
/* After the last argument that is needed: whether all so far was valid and complete. */
bool print_parser__has_succeeded(struct print_parser *parser);

#endif
