// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/data-symbol.h"

#include <fnmatch.h>

#include "util/event/abi.h"
#include "util/symbol/dso-lines.h"
#include "util/symbol/kernel/kernel-data.h"
#include "util/symbol/search/search-log.h"

/* The kernel's own map, which lies below or above those of the modules. */
static struct dso *find_kernel(const struct maps *maps)
{
	const struct map *map = maps__floor(maps, UINT64_MAX);

	while (map && map->dso->kind != DSO_KERNEL && map->dso->kind != DSO_MODULE)
		map = map->start ? maps__floor(maps, map->start - 1) : NULL;
	return map && dso__state(map->dso)->kernel ? &dso__state(map->dso)->kernel->core->public :
						     NULL;
}

/*
 * The linker script's symbols mark sections, and have no size. In a kallsyms that lacks variables,
 * one would seem to cover them all.
 */
static bool is_section_marker(const char *name)
{
	static const char *const patterns[] = { "_[se]data", "_[se]text",    "_end",
						"__start*",  "__stop*",	     "__end*",
						"_*_start",  "_*_stop",	     "_*_begin",
						"_*_end",    "_[se]inittext" };

	for (size_t i = 0; *name == '_' && i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

/*
 * Without perf record -d only code is mapped, and even with it .bss is anonymous. So a variable is
 * searched for in the nearest file below its address.
 */
static bool find_mapped_variable(const struct maps *maps, u64 address, struct data_symbol *found)
{
	const struct map *map = maps__floor(maps, address);

	if (map && map->dso->kind == DSO_ANONYMOUS && !map->continues)
		map = map->start ? maps__floor(maps, map->start - 1) : NULL;
	found->symbol = map ? map__find_variable(map, address, &found->offset) : NULL;
	if (!found->symbol || is_section_marker(found->symbol->mangled))
		return false;
	found->dso = (map->continues ?: map)->dso;
	found->name = symbol__name(found->symbol, found->dso);
	found->size = found->symbol->size;
	return true;
}

bool maps__find_data_symbol(const struct maps *maps, u64 address, struct data_symbol *found)
{
	struct dso *kernel;

	*found = (struct data_symbol){ .cpu = -1 };
	if (find_mapped_variable(maps, address, found))
		return true;
	kernel = address__is_kernel(address) ? find_kernel(maps) : NULL;
	return kernel && kernel__find_unmapped_variable(kernel, address, found);
}

const char *maps__get_region_name(const struct maps *maps, u64 address)
{
	const struct map *map = maps__find(maps, address);

	return map ? map->dso->name : "[unknown]";
}

const struct symbol *dso__find_unique_symbol(struct dso *dso, const char *name)
{
	const struct symbol *found = NULL;

	if (!dso__has_symbols(dso))
		return NULL;
	vec__for_each(symbol, &dso__state(dso)->symbols.symbols) {
		if (strcmp(symbol->mangled, name) != 0)
			continue;
		if (found)
			return NULL;
		found = symbol;
	}
	return found;
}

const struct type *data_symbol__get_type(const struct data_symbol *data)
{
	struct types *types = data->symbol ? dso__types(data->dso) : NULL;
	u64 address = 0;

	if (!types)
		return data->type;
	/* A kernel that has only BTF has no file, and then the name suffices. */
	dso__offset_to_address(data->dso, data->symbol->start, &address);
	return types__find_global(types, data->symbol->mangled, address);
}

void data_symbol__format(const struct data_symbol *data, struct member_access access,
			 struct buf *out)
{
	const struct type *type = data_symbol__get_type(data);

	buf__add_text(out, data->name);
	access.offset = data->offset;
	if (type && (data->offset < type->size || !type->size))
		type__resolve_access(type, &access, out);
	if (access.offset && !access.omits_indexes)
		buf__printf(out, "+0x%" PRIx64, access.offset);
}
