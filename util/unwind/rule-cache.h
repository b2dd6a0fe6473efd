/* SPDX-License-Identifier: GPL-2.0-only */
/* One worker's cache of what unwinding needs to know of each pc. */
#ifndef PERFX_UNWIND_RULE_CACHE_H
#define PERFX_UNWIND_RULE_CACHE_H

#include "util/base/hash.h"
#include "util/symbol/map.h"
#include "util/unwind/arch.h"

#define RULE_CACHE_BITS 15

struct pc_info {
	const struct rule *rule; /* NULL if the binary has none */
	bool has_missing_file;
	bool is_fiber_root; /* a return address that no call pushed: see rule-cache.c */
	/* These two are set only if there is no @rule. */
	bool is_near_entry; /* of the program, where a stack begins */
	struct code_at_pc code;
};

struct rule_cache_slot {
	u64 pc;
	u64 space_id;		    /* of the address space in which the slot was last valid */
	const struct map *map;	    /* NULL unless a file's map has @pc */
	const struct pc_info *info; /* NULL outside executable memory */
};

/* A zeroed one is empty. */
struct rule_cache {
	const struct unwind_arch *arch;
	const struct maps *maps, *jit_maps;
	u64 space_id; /* a hash of those two */
	struct rule_cache_slot *slots;
	struct hash interned; /* few infos, rules and lists of saved registers are distinct */
};

/* Sets the address space for the lookups that follow. */
void rule_cache__select(struct rule_cache *cache, const struct unwind_arch *arch,
			const struct maps *maps, const struct maps *jit_maps);
void rule_cache__refill(struct rule_cache *cache, struct rule_cache_slot *slot, u64 pc,
			bool is_return);

/* Returns NULL outside executable memory. A return address takes the rule of the call before it. */
static inline const struct pc_info *rule_cache__find(struct rule_cache *cache, u64 pc,
						     bool is_return)
{
	struct rule_cache_slot *slot =
		&cache->slots[hash__slot_of(pc, RULE_CACHE_BITS) ^ is_return];

	if (unlikely(slot->pc != pc || slot->space_id != cache->space_id))
		rule_cache__refill(cache, slot, pc, is_return);
	return slot->info;
}

void rule_cache__exit(struct rule_cache *cache);

/* What @binary shows of the code at @address. */
struct code_at_pc binary__describe_code(const struct binary *binary, u64 address, bool is_return);

#endif
