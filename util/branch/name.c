// SPDX-License-Identifier: GPL-2.0-only
#include "util/branch/name.h"

#include <md5.h>

#include "util/base/buf.h"
#include "util/base/cursor.h"

u64 name__guid(const char *text, size_t length)
{
	u8 digest[MD5_DIGEST_LENGTH];
	MD5_CTX md5;

	MD5Init(&md5);
	MD5Update(&md5, (const u8 *)text, length);
	MD5Final(digest, &md5);
	return load_u64(digest, HOST_IS_BIG_ENDIAN);
}

static bool is_printable(const char *text, size_t length)
{
	bool is = true;

	for (size_t i = 0; i < length; i++)
		is &= text[i] >= ' ' && text[i] <= '~';
	return is;
}

const struct name *names__intern(struct hash *names, const char *text, size_t length)
{
	bool is_new;
	struct name *name = hash__intern(names, text, length, &is_new);

	if (is_new)
		*name = (struct name){ hash__key(names, name), NULL,   name__guid(text, length),
				       hash__id(name),	       length, is_printable(text, length) };
	return name;
}

/* The key is the name, a NUL and the file, so the name's text still ends where it should. */
const struct name *names__intern_in_file(struct hash *names, const char *text, size_t length,
					 const char *file)
{
	struct buf key __cleanup(buf__exit) = {};
	struct name *name;

	buf__printf(&key, "%.*s%c%s", (int)length, text, 0, file);
	name = hash__at(names, names__intern(names, key.data, key.size)->id);
	name->length = length;
	name->file = names__intern(names, file, strlen(file));
	return name;
}

#define COROUTINE_SUFFIXES ".cleanup", ".destroy", ".resume"
#define GCC_CLONE_SUFFIXES ".part.", ".isra.", ".constprop.", ".lto_priv."
#define SUFFIXES(...)	   ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Returns @length less each of @suffixes in turn, where @text then ends in it. A suffix that ends
 * in a dot takes one more word, such as a number.
 */
static size_t strip_once(const char *text, size_t length, const char *const *suffixes)
{
	for (; *suffixes; suffixes++) {
		size_t size = strlen(*suffixes), end = length;
		const char *dot = memrchr(text, '.', length);

		if (dot && (*suffixes)[size - 1] == '.')
			end = dot + 1 - text;
		if (end >= size && !memcmp(text + end - size, *suffixes, size))
			length = end - size;
	}
	return length;
}

static size_t strip_repeatedly(const char *text, size_t length, const char *const *suffixes)
{
	for (size_t shorter; (shorter = strip_once(text, length, suffixes)) < length;)
		length = shorter;
	return length;
}

static size_t strip_copy_suffixes(const char *text)
{
	return strip_once(text, strlen(text), SUFFIXES(".llvm.", ".part."));
}

static size_t strip_clone_suffixes(const char *text, size_t length)
{
	return strip_repeatedly(text, length, SUFFIXES(".specialized.", COROUTINE_SUFFIXES));
}

size_t name__canonical_length(const char *text)
{
	return strip_clone_suffixes(text, strip_copy_suffixes(text));
}

bool name__is_clone(const char *text)
{
	return strchr(text, '.') && name__canonical_length(text) != strip_copy_suffixes(text);
}

bool name__is_continuation(const char *text)
{
	size_t length = strip_copy_suffixes(text);

	return strip_once(text, length, SUFFIXES(COROUTINE_SUFFIXES)) != length;
}

size_t name__symbol_length(const char *text)
{
	return strip_clone_suffixes(
		text, strip_once(text, strlen(text),
				 SUFFIXES(".cold", ".warm", ".llvm.", GCC_CLONE_SUFFIXES)));
}

size_t name__gcc_length(const char *text)
{
	return strip_repeatedly(text, strlen(text),
				SUFFIXES(".cold", GCC_CLONE_SUFFIXES, ".localalias"));
}
