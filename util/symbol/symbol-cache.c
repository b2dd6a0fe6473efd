// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/symbol-cache.h"

#include "util/base/cleanup.h"
#include "util/symbol/search/debuginfod.h"

struct symbol_cache {
	struct debuginfod debuginfod;
	pthread_mutex_t lock; /* guards the tables, but not their entries */
	struct hash symbols, kallsyms, debuginfos;
};

struct symbol_cache *symbol_cache__new(void)
{
	struct symbol_cache *cache = mem__zalloc(1, sizeof(*cache));

	cache->symbols = HASH_OF(struct cached_symbols);
	cache->kallsyms = HASH_OF(struct cached_kallsyms);
	cache->debuginfos = HASH_OF(struct cached_debuginfo);
	return cache;
}

void symbol_cache__delete(struct symbol_cache *cache)
{
	struct cached_symbols *symbols;
	struct cached_kallsyms *list;

	if (!cache)
		return;
	hash__for_each(symbols, &cache->symbols) {
		symtab__exit(&symbols->symbols);
		symtab__exit(&symbols->stubs);
	}
	hash__for_each(list, &cache->kallsyms)
		kallsyms__exit(&list->kallsyms);
	hash__exit(&cache->symbols);
	hash__exit(&cache->kallsyms);
	hash__exit(&cache->debuginfos);
	free(cache);
}

static void *get_entry(struct symbol_cache *cache, struct hash *table, const void *key,
		       size_t key_size)
{
	guard(&cache->lock);
	return hash__intern(table, key, key_size, NULL);
}

struct cached_symbols *symbol_cache__get_symbols(struct symbol_cache *cache, const void *key,
						 size_t key_size)
{
	return get_entry(cache, &cache->symbols, key, key_size);
}

struct cached_kallsyms *symbol_cache__get_kallsyms(struct symbol_cache *cache, const void *key,
						   size_t key_size)
{
	return get_entry(cache, &cache->kallsyms, key, key_size);
}

struct cached_debuginfo *symbol_cache__get_debuginfo(struct symbol_cache *cache, const void *key,
						     size_t key_size)
{
	return get_entry(cache, &cache->debuginfos, key, key_size);
}

struct debuginfod *symbol_cache__get_debuginfod(struct symbol_cache *cache)
{
	return &cache->debuginfod;
}
