/* SPDX-License-Identifier: GPL-2.0-only */
/* A part of a text, with no NUL after it, and the functions that consume it from either end. */
#ifndef PERFX_BASE_SLICE_H
#define PERFX_BASE_SLICE_H

#include "util/base/types.h"

struct slice {
	const char *at, *end;
};

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* 16 or more if @c is no hex digit. */
static inline unsigned int digit_value(char c)
{
	unsigned int letter = (u8)(c | 0x20) - 'a';

	return is_digit(c) ? (unsigned int)(c - '0') : letter < 6 ? letter + 10 : 16;
}

static inline struct slice slice__of(const char *text, size_t size)
{
	return (struct slice){ text, size ? text + size : text };
}

static inline size_t slice__size(struct slice slice)
{
	return slice.end - slice.at;
}

static inline bool slice__is_empty(struct slice slice)
{
	return slice.at == slice.end;
}

static inline bool slice__starts_with(struct slice slice, const char *prefix)
{
	return slice__size(slice) >= strlen(prefix) && !memcmp(slice.at, prefix, strlen(prefix));
}

static inline bool slice__ends_with(struct slice slice, const char *suffix)
{
	return slice__size(slice) >= strlen(suffix) &&
	       !memcmp(slice.end - strlen(suffix), suffix, strlen(suffix));
}

static inline bool slice__equals(struct slice slice, const char *text)
{
	return slice__size(slice) == strlen(text) && slice__starts_with(slice, text);
}

static inline const char *slice__find(struct slice slice, const char *text)
{
	return slice__is_empty(slice) ? NULL :
					memmem(slice.at, slice__size(slice), text, strlen(text));
}

static inline const char *slice__find_char(struct slice slice, char c)
{
	return slice__is_empty(slice) ? NULL : memchr(slice.at, c, slice__size(slice));
}

/* Returns the character that ends the lines of @text: CR if it has only those, and else LF. */
static inline char slice__detect_newline(struct slice text)
{
	return !slice__find_char(text, '\n') && slice__find_char(text, '\r') ? '\r' : '\n';
}

static inline const char *slice__find_last_char(struct slice slice, char c)
{
	return slice__is_empty(slice) ? NULL : memrchr(slice.at, c, slice__size(slice));
}

static inline struct slice slice__trim_start(struct slice slice)
{
	while (slice.at < slice.end && is_blank(*slice.at))
		slice.at++;
	return slice;
}

static inline struct slice slice__trim_end(struct slice slice)
{
	while (slice.at < slice.end && is_blank(slice.end[-1]))
		slice.end--;
	return slice;
}

static inline struct slice slice__trim(struct slice slice)
{
	return slice__trim_end(slice__trim_start(slice));
}

/* Those that take something leave @slice as it was if they fail. */

static inline bool slice__consume_prefix(struct slice *slice, const char *prefix)
{
	if (!slice__starts_with(*slice, prefix))
		return false;
	slice->at += strlen(prefix);
	return true;
}

static inline bool slice__consume_suffix(struct slice *slice, const char *suffix)
{
	if (!slice__ends_with(*slice, suffix))
		return false;
	slice->end -= strlen(suffix);
	return true;
}

/* Takes all up to @separator, or the end, and returns it without the separator. */
static inline struct slice slice__consume_until(struct slice *slice, char separator)
{
	const char *found = slice__find_char(*slice, separator);
	struct slice taken = { slice->at, found ?: slice->end };

	slice->at = found ? found + 1 : slice->end;
	return taken;
}

static inline struct slice slice__consume_word(struct slice *slice)
{
	const char *start = slice__trim_start(*slice).at;

	for (slice->at = start; slice->at < slice->end && !is_blank(*slice->at);)
		slice->at++;
	return (struct slice){ start, slice->at };
}

static inline struct slice slice__consume_last_word(struct slice *slice)
{
	const char *end = slice__trim_end(*slice).end;

	for (slice->end = end; slice->at < slice->end && !is_blank(slice->end[-1]);)
		slice->end--;
	return (struct slice){ slice->end, end };
}

/* Takes at least one digit of @base, 10 or 16. Fails if the number needs more than 64 bits. */
static inline bool slice__consume_number(struct slice *slice, unsigned int base, u64 *value)
{
	const char *at = slice->at;
	unsigned int digit;
	u64 sum = 0;

	for (; at < slice->end && (digit = digit_value(*at)) < base; at++)
		if (ckd_mul(&sum, sum, base) || ckd_add(&sum, sum, digit))
			return false;
	if (at == slice->at)
		return false;
	slice->at = at;
	*value = sum;
	return true;
}

/* Whether all of @slice is one number. */
static inline bool slice__to_number(struct slice slice, unsigned int base, u64 *value)
{
	u64 number;

	if (!slice__consume_number(&slice, base, &number) || !slice__is_empty(slice))
		return false;
	*value = number;
	return true;
}

#endif
