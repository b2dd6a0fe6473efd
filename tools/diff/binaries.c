// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/binaries.h"

#include <ctype.h>

#define BOTH_SIDES (BIT(BEFORE) | BIT(AFTER))

static u8 *intern_name(struct diff_binaries *binaries, const char *name)
{
	return hash__intern(&binaries->sides, name, strlen(name), NULL);
}

/* The key is the letters of @name, after a NUL that keeps it apart from whole names. */
static u8 *intern_without_version(struct diff_binaries *binaries, const char *name)
{
	struct buf *key = &binaries->scratch;

	key->size = 0;
	buf__add_char(key, '\0');
	for (; *name; name++)
		if (!isdigit((u8)*name) && !ispunct((u8)*name))
			buf__add_char(key, *name);
	return hash__intern(&binaries->sides, key->data, key->size, NULL);
}

void diff_binaries__add(struct diff_binaries *binaries, const char *name, enum side side)
{
	*intern_name(binaries, name) |= BIT(side);
	*intern_without_version(binaries, name) |= BIT(side);
}

const void *diff_binaries__get_identity(struct diff_binaries *binaries, const char *name)
{
	const u8 *sides = intern_name(binaries, name);

	if (*sides != BOTH_SIDES)
		sides = intern_without_version(binaries, name);
	return *sides == BOTH_SIDES ? sides : NULL;
}

void diff_binaries__exit(struct diff_binaries *binaries)
{
	hash__exit(&binaries->sides);
	buf__exit(&binaries->scratch);
}
