// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/line-cache.h"

#include <pthread.h>

#include "util/base/clock.h"
#include "util/dwarf/line-index.h"
#include "util/elf/binary.h"
#include "util/symbol/user-cache.h"

/* A change to the chains that util/dwarf gives needs a new number here. */
#define CACHE_FORMAT "perfx " PERFX_VERSION " line cache 1"
/* A smaller .debug_info takes about a millisecond to read. */
#define MIN_DEBUG_INFO_SIZE (256 * KiB)
/* Past this, earlier runs' addresses are dropped, so that loading stays quick. */
#define MAX_KEPT_ADDRESSES 250000

struct line_cache {
	char *name;
	struct digest key;
	struct buf file;
	struct line_index loaded;
	pthread_mutex_t lock; /* guards @added */
	struct line_index_builder added;
};

/* Files with one build-id can differ in their DWARF, so the key identifies the file itself. */
static struct digest compute_key(const struct binary *debug_file)
{
	struct buf text __cleanup(buf__exit) = {};

	buf__printf(&text, CACHE_FORMAT " %" PRIu64 " ", timespec__ns(debug_file->status.st_ctim));
	binary__append_key(debug_file, &text);
	return hash__digest(text.data, text.size);
}

/* The id only names the index, so a file with no build-id goes by a digest of its path. */
static struct build_id get_cache_id(const struct binary *debug_file)
{
	struct digest digest = hash__digest(debug_file->path, strlen(debug_file->path));

	return debug_file->build_id.size ? debug_file->build_id :
					   build_id__of((const u8 *)&digest, sizeof(digest));
}

struct line_cache *line_cache__open(const struct binary *debug_file, bool has_only_names)
{
	const struct build_id id = get_cache_id(debug_file);
	const struct section *info = binary__section(debug_file, ".debug_info");
	struct line_cache *cache;
	struct cursor bytes;

	if (!info || info->size < MIN_DEBUG_INFO_SIZE || !debug_file->status.st_ino)
		return NULL;
	cache = mem__zalloc(1, sizeof(*cache));
	cache->name =
		mem__printf("%s%s", build_id__text(&id).hex, has_only_names ? "-inlines" : "");
	cache->key = compute_key(debug_file);
	if (user_cache__load(cache->name, cache->key, &cache->file)) {
		bytes = cursor__over(cache->file.data, cache->file.size, false);
		cursor__bytes(&bytes, sizeof(struct user_cache_header));
		line_index__parse(&cache->loaded, bytes);
	}
	return cache;
}

bool line_cache__find(const struct line_cache *cache, u64 address, struct inline_chain *chain)
{
	return line_index__find(&cache->loaded, address, chain);
}

void line_cache__add(struct line_cache *cache, u64 address, const struct inline_chain *chain)
{
	pthread_mutex_lock(&cache->lock);
	line_index_builder__add(&cache->added, address, chain);
	pthread_mutex_unlock(&cache->lock);
}

void line_cache__store(struct line_cache *cache)
{
	struct inline_chain chain __cleanup(vec__cleanup) = {};
	struct buf file __cleanup(buf__exit) = {};

	if (!cache->added.entries.nr)
		return;
	if (cache->loaded.entries.nr <= MAX_KEPT_ADDRESSES)
		vec__for_each(entry, &cache->loaded.entries) {
			line_index__find(&cache->loaded, entry->address, &chain);
			line_index_builder__add(&cache->added, entry->address, &chain);
		}
	buf__repeat(&file, 0, sizeof(struct user_cache_header));
	line_index_builder__write(&cache->added, &file);
	user_cache__store(cache->name, cache->key, &file);
}

void line_cache__delete(struct line_cache *cache)
{
	if (!cache)
		return;
	line_index_builder__exit(&cache->added);
	line_index__exit(&cache->loaded);
	buf__exit(&cache->file);
	free(cache->name);
	free(cache);
}
