// SPDX-License-Identifier: GPL-2.0-only
#include "util/elf/symbol-suffix.h"

/* Most need a number after them, so a Go function such as "main.part" keeps its name. */
static const struct suffix {
	const char *text;
	unsigned int flags;
} suffixes[] = {
	{ ".cold", SUFFIX_FRAGMENT },
	{ ".cold.", SUFFIX_FRAGMENT },
	{ ".part.", SUFFIX_FRAGMENT },
	{ ".__part.", SUFFIX_FRAGMENT },
	{ ".isra.", SUFFIX_CLONE },
	{ ".constprop.", SUFFIX_CLONE },
	{ ".specialized.", SUFFIX_CLONE },
	{ ".llvm." },
	{ ".lto_priv." },
	{ ".__uniq." },
	{ ".localalias" },
	{ ".localalias." },
};

static bool consume_last_suffix(struct slice *name, unsigned int *flags)
{
	struct slice rest = *name;

	while (!slice__is_empty(rest) && is_digit(rest.end[-1]))
		rest.end--;
	if (slice__ends_with(rest, ".") != (rest.end < name->end))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		if (slice__size(rest) > strlen(suffixes[i].text) &&
		    slice__consume_suffix(&rest, suffixes[i].text)) {
			*name = rest;
			*flags |= suffixes[i].flags;
			return true;
		}
	}
	return false;
}

/* The demangler writes suffixes as in "f(int) [clone .isra.0] [clone .cold]". */
unsigned int symbol_name__strip_suffixes(struct slice *name)
{
	for (unsigned int flags = 0, more = 0;; flags = more) {
		struct slice rest = *name;
		bool is_bracketed = slice__consume_suffix(&rest, "]");

		if (!consume_last_suffix(&rest, &more))
			return flags;
		while (is_bracketed && !slice__consume_suffix(&rest, " [clone "))
			if (!consume_last_suffix(&rest, &more))
				return flags;
		*name = rest;
	}
}
