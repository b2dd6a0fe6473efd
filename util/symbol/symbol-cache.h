/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The symbols that the inputs of a session have in common, so that many recordings of one kernel or
 * program load them once. The cache only stores: each input still validates the file for itself.
 *
 * Any thread may look an entry up. A new entry is zeroed, and its @loaded decides who fills it.
 */
#ifndef PERFX_SYMBOL_SYMBOL_CACHE_H
#define PERFX_SYMBOL_SYMBOL_CACHE_H

#include "util/base/once.h"
#include "util/symbol/kernel/kallsyms.h"

struct cached_symbols {
	struct once loaded;
	struct symtab symbols, stubs; /* at the dso's offsets */
};

struct cached_kallsyms {
	struct once loaded;
	struct kallsyms kallsyms;
	bool is_truncated; /* see kallsyms__is_truncated() */
	int err;	   /* from reading it */
};

struct cached_debuginfo {
	struct once loaded;
	struct dso_lines *owner; /* that of the first dso to ask, which opens the DWARF for all */
};

struct symbol_cache;

struct symbol_cache *symbol_cache__new(void);
/* No dso that was opened with @cache may be used afterwards. */
void symbol_cache__delete(struct symbol_cache *cache);

/* @key must cover everything that the entry's content depends on. */
struct cached_symbols *symbol_cache__get_symbols(struct symbol_cache *cache, const void *key,
						 size_t key_size);
struct cached_kallsyms *symbol_cache__get_kallsyms(struct symbol_cache *cache, const void *key,
						   size_t key_size);
struct cached_debuginfo *symbol_cache__get_debuginfo(struct symbol_cache *cache, const void *key,
						     size_t key_size);
struct debuginfod *symbol_cache__get_debuginfod(struct symbol_cache *cache);

#endif
