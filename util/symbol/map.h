/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Address spaces. A struct maps is immutable: adding a map gives a new version that shares most
 * of the old one. So a sample holds its address space by one pointer, and fork costs nothing.
 * NULL is the empty address space.
 */
#ifndef PERFX_SYMBOL_MAP_H
#define PERFX_SYMBOL_MAP_H

#include "util/base/arena.h"

/* One mapping as it was made. Later ones may hide parts of it. */
struct map {
	u64 start, end;
	u64 pgoff; /* as recorded */
	u64 bias;  /* address - bias is the offset in @dso */
	u32 prot;
	bool pgoff_is_text; /* of a kernel: @pgoff is the address of _text, not of _stext */
	struct dso *dso;
	const struct map *continues; /* the file whose zeroed data this may hold, or NULL */
	u64 shared_id; /* equal in all shared mappings of one object; 0 in a private one */
};

/*
 * The offset of an address in the map's dso: a file offset for a program or a library, an offset
 * from its start for a module, and the address itself for the kernel and for JIT code.
 */
static inline u64 map__offset(const struct map *map, u64 address)
{
	return address - map->bias;
}

struct maps;

/* Returns @maps with @map over the range from @start to @end, or with a hole if @map is NULL. */
const struct maps *maps__set(const struct maps *maps, u64 start, u64 end, const struct map *map,
			     struct arena *arena);
/*
 * Like maps__set(), for a series of changes whose intermediate versions are not needed: @maps
 * becomes invalid if it was made since *@series was last NULL. So set *@series to NULL to keep a
 * version.
 */
const struct maps *maps__update(const struct maps *maps, u64 start, u64 end, const struct map *map,
				struct arena *arena, const void **series);
/* Returns @maps with each map replaced by what @replace returns for it, which may be the same. */
const struct maps *maps__transform(const struct maps *maps,
				   const struct map *(*replace)(const struct map *map,
								void *context),
				   void *context, struct arena *arena);
const struct map *maps__find(const struct maps *maps, u64 address);
/* Returns the map that is visible over the entire range from @start to @end, or NULL. */
const struct map *maps__find_covering(const struct maps *maps, u64 start, u64 end);
/* The map that shows at @address, or else the nearest below it. */
const struct map *maps__floor(const struct maps *maps, u64 address);

#endif
