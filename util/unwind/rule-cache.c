// SPDX-License-Identifier: GPL-2.0-only
/*
 * Computing a rule takes a microsecond, mostly in cache misses, and no lock. So workers share
 * nothing. Each has a direct-mapped cache, whose slots point to interned rules: thousands of
 * addresses have the same few, which then stay in the CPU's cache.
 *
 * Every mmap() gives a process a new address space. A slot outlives that if its pc is still in the
 * same map.
 */
#include "util/unwind/rule-cache.h"

#include <sys/mman.h>

#include "util/symbol/jit/jit.h"
#include "util/unwind/cfi.h"

#define ENTRY_CODE_SIZE 256
#define MAX_CALL_SIZE	7

/* Padding that differs only costs a second copy. */
static const void *intern(struct rule_cache *cache, const void *object, size_t size)
{
	return hash__key(&cache->interned, hash__intern(&cache->interned, object, size, NULL));
}

static const struct rule *intern_rule(struct rule_cache *cache, struct rule *rule)
{
	rule->saved = intern(cache, rule->saved, rule->nr_saved * sizeof(*rule->saved));
	return intern(cache, rule, sizeof(*rule));
}

struct code_at_pc binary__describe_code(const struct binary *binary, u64 address, bool is_return)
{
	const struct section *plt = binary__find_plt(binary, address);
	struct code_at_pc code = { .follows_call = is_return, .in_plt = plt };

	if (plt) {
		code.plt_offset = address - plt->address;
		code.bytes = plt->data + code.plt_offset;
		code.size = plt->size - code.plt_offset;
	} else {
		code.bytes = binary__bytes_at(binary, address, &code.size);
	}
	return code;
}

/*
 * The creator of a fiber stores the address of a cleanup routine where the fiber's first function
 * expects its return address. That address follows no call. It is the start of a function in
 * makecontext(), and follows the jump to the fiber in Boost.Context and its derivatives.
 */
static bool is_fiber_root(const struct unwind_arch *arch, struct dso *dso, u64 return_address)
{
	u64 size = 0;
	const u8 *bytes =
		binary__bytes_at(dso__code_file(dso), return_address - MAX_CALL_SIZE, &size);
	struct fde fde;

	if (size <= MAX_CALL_SIZE || arch->ends_in_call(bytes + MAX_CALL_SIZE, MAX_CALL_SIZE))
		return false;
	if (arch->ends_in_register_jump &&
	    arch->ends_in_register_jump(bytes + MAX_CALL_SIZE, MAX_CALL_SIZE))
		return true;
	return dso__find_fde(dso, return_address, &fde) && fde.range.start == return_address;
}

static void describe_file_pc(struct rule_cache *cache, const struct map *map, u64 pc,
			     bool is_return, struct pc_info *info)
{
	const struct binary *binary = dso__code_file(map->dso);
	struct cfi_row row;
	u64 address;

	info->has_missing_file = !binary || binary->machine != cache->arch->machine;
	if (!info->has_missing_file &&
	    dso__offset_to_address(map->dso, map__offset(map, pc - is_return), &address)) {
		info->is_fiber_root =
			is_return && is_fiber_root(cache->arch, map->dso, address + 1);
		if (dso__find_cfi_row(map->dso, address, &row)) {
			info->rule = intern_rule(cache, &row.rule);
			return;
		}
		info->is_near_entry = address + is_return - binary->entry < ENTRY_CODE_SIZE;
		info->code = binary__describe_code(binary, address + is_return, is_return);
	}
	info->code.in_vdso = map->dso->kind == DSO_VDSO;
}

/* A jitdump has an .eh_frame for each function. */
static const struct rule *find_jit_rule(struct rule_cache *cache, u64 address)
{
	const struct map *map = maps__find(cache->jit_maps, address);
	struct fde_table table __cleanup(fde_table__exit) = {};
	const struct binary *image = NULL;
	struct cfi_row row;
	struct fde fde;

	if (map && jit__has_unwind_rules(map->dso, map__offset(map, address)))
		image = jit__get_function_image(map->dso, map__offset(map, address), &address);
	if (!image || image->machine != cache->arch->machine)
		return NULL;
	fde_table__open_eh_frame(&table, image);
	if (!fde_table__find(&table, address, &fde) ||
	    !fde__compute_row(&fde, cache->arch, address, &row))
		return NULL;
	return intern_rule(cache, &row.rule);
}

void rule_cache__refill(struct rule_cache *cache, struct rule_cache_slot *slot, u64 pc,
			bool is_return)
{
	const struct map *map = maps__find(cache->maps, pc - is_return);
	struct pc_info info = {};

	slot->space_id = cache->space_id;
	if (map && slot->map == map && slot->pc == pc)
		return;
	*slot = (struct rule_cache_slot){ pc, cache->space_id };
	if (!map || !(map->prot & PROT_EXEC))
		return;
	if (map->dso->kind == DSO_FILE || map->dso->kind == DSO_VDSO) {
		slot->map = map;
		describe_file_pc(cache, map, pc, is_return, &info);
	} else {
		info.rule = find_jit_rule(cache, pc - is_return);
	}
	slot->info = intern(cache, &info, sizeof(info));
}

void rule_cache__select(struct rule_cache *cache, const struct unwind_arch *arch,
			const struct maps *maps, const struct maps *jit_maps)
{
	if (!cache->slots)
		cache->slots = mem__zalloc(BIT(RULE_CACHE_BITS), sizeof(*cache->slots));
	cache->arch = arch;
	cache->maps = maps;
	cache->jit_maps = jit_maps;
	cache->space_id = hash__mix(hash__mix(0, (uintptr_t)maps), (uintptr_t)jit_maps);
}

void rule_cache__exit(struct rule_cache *cache)
{
	free(cache->slots);
	hash__exit(&cache->interned);
}
