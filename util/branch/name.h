/* SPDX-License-Identifier: GPL-2.0-only */
/* Function names as compilers know them, interned so that equal names are equal pointers. */
#ifndef PERFX_BRANCH_NAME_H
#define PERFX_BRANCH_NAME_H

#include "util/base/hash.h"

struct name {
	const char *text;
	const struct name *file; /* the source file, if it is part of the identity; else NULL */
	u64 guid;
	u32 id; /* dense */
	u32 length;
	bool is_printable; /* all ASCII, with no control character */
};

#define NAMES_INIT HASH_OF(struct name)

const struct name *names__intern(struct hash *names, const char *text, size_t length);
/* Likewise for a function of the source file @file. Each file gives a distinct name. */
const struct name *names__intern_in_file(struct hash *names, const char *text, size_t length,
					 const char *file);

/* LLVM's id for a name: the first 8 bytes of its MD5. */
u64 name__guid(const char *text, size_t length);
/*
 * How much of @text is left without the suffixes of ThinLTO's and GCC's copies of a function, and
 * of clang's clones.
 */
size_t name__canonical_length(const char *text);
/*
 * Whether @text is a part of a coroutine, or a specialization. clang makes those after it has read
 * a profile.
 */
bool name__is_clone(const char *text);
/* Whether @text is a part of a coroutine, which resumes or destroys it. */
bool name__is_continuation(const char *text);
/* Like name__canonical_length(), for a symbol, which has more kinds of suffix than a DWARF name. */
size_t name__symbol_length(const char *text);
/* How much is left without the suffixes of the clones that GCC makes after it reads a profile. */
size_t name__gcc_length(const char *text);

static inline int name__compare(const struct name *a, const struct name *b)
{
	if (a == b)
		return 0;
	return strcmp(a->text, b->text) ?:
		       strcmp(a->file ? a->file->text : "", b->file ? b->file->text : "");
}

#endif
