/* SPDX-License-Identifier: GPL-2.0-only */
/* Strings, and the escapes that keep text from an input from becoming syntax in an output. */
#ifndef PERFX_BASE_TEXT_H
#define PERFX_BASE_TEXT_H

#include "util/base/buf.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Every escape yields valid UTF-8. */
enum escape {
	ESCAPE_UTF8,	 /* only invalid bytes change, to U+FFFD */
	ESCAPE_TERMINAL, /* control characters and invalid bytes become \xNN */
	ESCAPE_TSV,	 /* likewise, with \t, \n, \r and \\ */
	ESCAPE_JSON, /* inside a string; '<' too, so that the result is safe in a script element */
	ESCAPE_XML,  /* in text or a quoted attribute of XML or HTML */
};

void text__escape(struct buf *out, const char *text, size_t size, enum escape escape);

/* Appends a string from an input to what a terminal will show. */
static inline void text__add_safely(struct buf *out, const char *text)
{
	text__escape(out, text, strlen(text), ESCAPE_TERMINAL);
}

/* The number of characters in valid UTF-8. */
size_t text__width(const char *text, size_t size);

static inline bool text__starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool text__ends_with(const char *text, const char *suffix);

/*
 * Takes the next line that is not blank from a list that a person may have edited, or returns NULL.
 * The line is ended in place, without the blanks around it or a byte order mark. *@end is its end.
 * There must be a NUL at @limit.
 */
char *text__consume_line(char **at, const char *limit, char **end);

/* What follows the last slash, or all of @path. */
const char *text__basename(const char *path);

/* Parses all of @text as a decimal or 0x number. */
bool text__to_u64(const char *text, u64 *value);
/* Parses all of @text as a finite number, which @unit may follow. */
bool text__to_double(const char *text, const char *unit, double *value);
/* Finds @value among the words of "one|two". */
bool text__to_choice(const char *choices, const char *value, int *index);

static inline const char *text__plural(u64 count)
{
	return count == 1 ? "" : "s";
}

#endif
