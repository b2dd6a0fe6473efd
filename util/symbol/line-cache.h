/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The inline chains that earlier runs read from one debug file, kept in the user's cache.
 * A run whose addresses are all there does not open the DWARF. Any thread may find and add.
 */
#ifndef PERFX_SYMBOL_LINE_CACHE_H
#define PERFX_SYMBOL_LINE_CACHE_H

#include "util/dwarf/debuginfo.h"

struct line_cache;

/*
 * Returns NULL for a file that is too small to need a cache, or that cannot be identified. Chains
 * that have only names are kept in a cache of their own.
 */
struct line_cache *line_cache__open(const struct binary *debug_file, bool has_only_names);
/* As line_index__find(). */
bool line_cache__find(const struct line_cache *cache, u64 address, struct inline_chain *chain);
/* The strings of @chain must stay valid until line_cache__store(). */
void line_cache__add(struct line_cache *cache, u64 address, const struct inline_chain *chain);
/* Writes the file, if any chain was added. */
void line_cache__store(struct line_cache *cache);
void line_cache__delete(struct line_cache *cache);

#endif
