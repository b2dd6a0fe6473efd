// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Decodes a multibyte character. Returns its length, or 0 if @at starts none. */
static size_t decode_utf8(const u8 *at, size_t left, u32 *code)
{
	static const u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = at[0] >= 0xf8 ? 0 : at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;

	if (at[0] < 0xc0 || !length || length > left)
		return 0;
	*code = at[0] & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (at[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Unicode's line separators, and the characters that reorder the text around them. */
static bool is_layout_control(u32 code)
{
	return code == 0x61c || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static bool is_control(u32 code)
{
	return code < 0x20 || (code >= 0x7f && (code < 0xa0 || is_layout_control(code)));
}

static bool is_plain(u32 code, enum escape escape)
{
	switch (escape) {
	case ESCAPE_TERMINAL:
		return !is_control(code);
	case ESCAPE_TSV:
		return !is_control(code) && code != '\\';
	case ESCAPE_JSON:
		return !is_control(code) && code != '\\' && code != '"' && code != '<';
	case ESCAPE_XML:
		return !is_control(code) && code != 0xfffe && code != 0xffff &&
		       (code > '>' || !strchr("<>&'\"", (int)code));
	default:
		return true;
	}
}

static void add_hex_escapes(struct buf *out, const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		buf__printf(out, "\\x%02x", bytes[i]);
}

static void add_escaped(struct buf *out, u32 code, const u8 *bytes, size_t size, enum escape escape)
{
	if (escape == ESCAPE_XML && (is_control(code) || code > 0x7f))
		buf__add_text(out, REPLACEMENT_CHARACTER);
	else if (escape == ESCAPE_XML)
		buf__printf(out, "&#%u;", code);
	else if (code == '\\' || code == '"')
		buf__printf(out, "\\%c", (char)code);
	else if (escape != ESCAPE_TERMINAL && (code == '\t' || code == '\n' || code == '\r'))
		buf__add_text(out, code == '\t' ? "\\t" : code == '\n' ? "\\n" : "\\r");
	else if (escape == ESCAPE_JSON)
		buf__printf(out, "\\u%04x", code);
	else
		add_hex_escapes(out, bytes, size);
}

void text__escape(struct buf *out, const char *text, size_t size, enum escape escape)
{
	const u8 *bytes = (const u8 *)text;
	size_t copied = 0, length;

	for (size_t at = 0; at < size; at += length ?: 1) {
		u32 code = bytes[at];

		length = code < 0x80 ? 1 : decode_utf8(bytes + at, size - at, &code);
		if (length && is_plain(code, escape))
			continue;
		buf__add(out, text + copied, at - copied);
		copied = at + (length ?: 1);
		if (length)
			add_escaped(out, code, bytes + at, length, escape);
		else if (escape == ESCAPE_TERMINAL || escape == ESCAPE_TSV)
			add_hex_escapes(out, bytes + at, 1);
		else
			buf__add_text(out, REPLACEMENT_CHARACTER);
	}
	if (copied < size)
		buf__add(out, text + copied, size - copied);
}
EXPORT_AS(perfx_buf__add_escaped, text__escape);

size_t text__width(const char *text, size_t size)
{
	size_t width = 0;

	for (size_t i = 0; i < size; i++)
		width += (text[i] & 0xc0) != 0x80;
	return width;
}

bool text__ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

const char *text__basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool text__to_u64(const char *text, u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, text__starts_with(text, "0x") ? 16 : 10);
	return isdigit((u8)text[0]) && !*end && !errno;
}

bool text__to_choice(const char *choices, const char *value, int *index)
{
	for (int i = 0; *choices; i++) {
		size_t length = strcspn(choices, "|");

		if (strlen(value) == length && !memcmp(choices, value, length)) {
			*index = i;
			return true;
		}
		choices += length + !!choices[length];
	}
	return false;
}

bool text__to_double(const char *text, const char *unit, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end > text && (!*end || !strcmp(end, unit)) && isfinite(*value);
}

char *text__consume_line(char **at, const char *limit, char **end)
{
	while (*at < limit) {
		char *line =
			*at +
			(text__starts_with(*at, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);

		while (isblank((u8)*line))
			line++;
		*end = line + strcspn(line, "\r\n");
		*at = *end + 1;
		while (*end > line && isblank((u8)(*end)[-1]))
			--*end;
		**end = '\0';
		if (*line)
			return line;
	}
	return NULL;
}
