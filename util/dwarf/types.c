// SPDX-License-Identifier: GPL-2.0-only
/*
 * DWARF repeats a type in every compilation unit that uses it, and has no index by name. BTF has
 * each type once, but no locations and few variables. So where a binary has both, as a kernel does,
 * a name is looked up in the BTF first, and an address in the DWARF.
 */
#include <bpf/btf.h>
#include <dwarf.h>

#include "util/base/cleanup.h"
#include "util/base/file.h"
#include "util/base/search.h"
#include "util/dwarf/debuginfo-entries.h"
#include "util/dwarf/types-state.h"
#include "util/elf/binary.h"

#define MAX_BTF_SIZE (256 * MiB)

static struct types *alloc_types(void)
{
	struct types *types = mem__zalloc(1, sizeof(*types));

	pthread_mutex_init(&types->lock, NULL);
	types->void_type = (struct type){ .name = "void", .owner = types };
	types->globals = HASH_OF(void *);
	types->by_name = types->by_btf_id = types->by_die = types->functions = HASH_OF(void *);
	return types;
}

static struct btf *parse_btf(const void *data, size_t size, struct types *base)
{
	if (size < sizeof(struct btf_header) || size > MAX_BTF_SIZE || (base && !base->btf))
		return NULL;
	return base ? btf_reader__parse_split(data, size, base->btf) : btf__new(data, size);
}

struct types *types__new(const struct binary *binary, const struct debug_locator *locator,
			 struct types *base)
{
	const struct section *section = binary__section(binary, ".BTF");
	struct types *types = alloc_types();

	/* The BTF of a module continues the kernel's, and means nothing without it. */
	if (section && section->data && (base || !binary__section(binary, ".modinfo")))
		types->btf = parse_btf(section->data, section->size, base);
	if (binary__has_dwarf(binary))
		types->debuginfo = debuginfo__new_for_types(binary, locator);
	section = binary__section(binary, ".debug_info");
	if (section && !(section->flags & SHF_COMPRESSED))
		types->debug_info_size = section->size;
	else if (section && section->data && binary->is_64_bit &&
		 section->size >= sizeof(Elf64_Chdr))
		types->debug_info_size =
			load_u64(section->data + offsetof(Elf64_Chdr, ch_size), binary->swap);
	types->address_size = binary->is_64_bit ? 8 : 4;
	types->is_big_endian = binary->swap != HOST_IS_BIG_ENDIAN;
	return types;
}

struct types *types__from_btf(const void *data, size_t size, struct types *base)
{
	struct btf *btf = parse_btf(data, size, base);
	struct types *types;

	if (!btf)
		return NULL;
	types = alloc_types();
	types->btf = btf;
	return types;
}

struct types *types__load_btf(const char *path, struct types *base)
{
	struct buf content __cleanup(buf__exit) = {};

	if (file__load(path, &content, MAX_BTF_SIZE))
		return NULL;
	return types__from_btf(content.data, content.size, base);
}

void types__delete(struct types *types)
{
	if (!types)
		return;
	dwarf_names__delete(types->names);
	debuginfo__delete(types->debuginfo);
	btf__free(types->btf);
	hash__exit(&types->by_name);
	hash__exit(&types->globals);
	vec__exit(&types->per_cpu_variables);
	hash__exit(&types->by_btf_id);
	hash__exit(&types->btf_names);
	hash__exit(&types->by_die);
	hash__exit(&types->functions);
	arena__exit(&types->arena);
	pthread_mutex_destroy(&types->lock);
	free(types);
}

bool types__has_dwarf(const struct types *types)
{
	return types->debuginfo;
}

bool types__has_btf(const struct types *types)
{
	return types->btf;
}

const struct type *types__find_type(struct types *types, const char *name)
{
	const struct type **type;
	Dwarf_Die *die;
	bool is_new;

	guard(&types->lock);
	type = hash__intern(&types->by_name, name, strlen(name), &is_new);
	if (!is_new)
		return *type;
	die = types->btf ? NULL : dwarf_names__find_type(types, name);
	if (types->btf)
		*type = btf_reader__find_type(types, name);
	else if (die)
		*type = dwarf_reader__read_type(types, die);
	return *type;
}

const struct type *types__find_global(struct types *types, const char *symbol, u64 address)
{
	const u64 key[] = { address, hash__digest(symbol, strlen(symbol)).low };
	const struct type **type;
	Dwarf_Die *die;
	bool is_new;

	guard(&types->lock);
	type = hash__intern(&types->globals, key, sizeof(key), &is_new);
	if (is_new && types->btf)
		*type = btf_reader__find_global(types, symbol);
	die = is_new && !*type ? dwarf_names__find_global(types, symbol, address) : NULL;
	if (die)
		*type = dwarf_reader__get_type_of(types, die);
	return *type;
}

const struct variable *types__find_per_cpu_variable(struct types *types, u64 offset, u64 *start)
{
	const struct per_cpu_variable *found;

	guard(&types->lock);
	if (types->btf && !types->has_per_cpu_variables)
		btf_reader__read_per_cpu_variables(types);
	types->has_per_cpu_variables = true;
	found = search__floor(types->per_cpu_variables.at, types->per_cpu_variables.nr, offset,
			      offset);
	if (!found || offset - found->offset >= found->variable.type->size)
		return NULL;
	*start = found->offset;
	return &found->variable;
}

const struct typed_function *types__find_function_at(struct types *types, u64 address)
{
	const struct typed_function **function;
	Dwarf_Die *die;
	u64 bias;

	guard(&types->lock);
	die = types->debuginfo ? debuginfo__find_function_die(types->debuginfo, address, &bias) :
				 NULL;
	if (!die)
		return NULL;
	function = hash__intern(&types->functions, &die->addr, sizeof(die->addr), NULL);
	if (!*function)
		*function = dwarf_reader__read_function(types, die, bias);
	return *function;
}

const struct typed_function *types__find_prototype(struct types *types, const char *name)
{
	const struct typed_function *function;
	Dwarf_Die *die;

	guard(&types->lock);
	function = types->btf ? btf_reader__find_prototype(types, name) : NULL;
	if (function)
		return function;
	die = dwarf_names__find_function(types, name);
	return die ? dwarf_reader__read_prototype(types, die) : NULL;
}

/* The DW_AT_type of the entry @name in the unit of @code_address, if it has the tag @tag. */
static const struct type *find_declared_type(struct types *types, u64 code_address,
					     const char *name, int tag)
{
	Dwarf_Die *die;

	guard(&types->lock);
	die = dwarf_names__find_in_unit(types, code_address, name);
	return die && dwarf_tag(die) == tag ? dwarf_reader__get_type_of(types, die) : NULL;
}

const struct type *types__find_global_from(struct types *types, u64 code_address,
					   const char *symbol, u64 address)
{
	const struct type *type = find_declared_type(types, code_address, symbol, DW_TAG_variable);

	if (type && !type->is_declaration)
		return type;
	if (symbol__is_function_static(symbol))
		return types__find_global(types, symbol, address);
	guard(&types->lock);
	return types->btf ? btf_reader__find_global(types, symbol) : NULL;
}

const struct type *types__find_return_type_from(struct types *types, u64 code_address,
						const char *symbol, u64 address)
{
	const struct type *type =
		find_declared_type(types, code_address, symbol, DW_TAG_subprogram);
	Dwarf_Die *die;

	if (type)
		return type;
	guard(&types->lock);
	die = types->debuginfo ? debuginfo__find_function_die(types->debuginfo, address, &(u64){}) :
				 NULL;
	return die ? dwarf_reader__get_type_of(types, die) : NULL;
}

const struct location *variable__find_location(const struct variable *variable, u64 address)
{
	for (u32 i = 0; i < variable->nr_locations; i++) {
		const struct location *location = &variable->locations[i];

		if (location->start <= address && address < location->end && !location->piece_size)
			return location;
	}
	return NULL;
}

const struct variable *typed_function__find_variable(const struct typed_function *function,
						     const char *name, u64 address)
{
	const struct variable *first = NULL;

	for (u32 i = 0; i < function->nr_variables; i++) {
		const struct variable *variable = &function->variables[i];

		if (strcmp(variable->name, name))
			continue;
		if (variable__find_location(variable, address))
			return variable;
		first = first ?: variable;
	}
	return first;
}

const struct type *type__strip_typedefs(const struct type *type)
{
	while (type->aliased && (type->aliased->aliased || !type->aliased->is_anonymous))
		type = type->aliased;
	return type;
}

const struct type *type__get_target(const struct type *type)
{
	const struct type *target = type->target;

	if (target && target->is_declaration)
		return types__find_type(type->owner, type__strip_typedefs(target)->name) ?: target;
	return target;
}

static void read_members(struct types *types, struct type_body *body)
{
	struct member_vec members __cleanup(vec__cleanup) = {};

	guard(&types->lock);
	if (body->is_read)
		return;
	if (body->btf_id)
		btf_reader__read_members(types, body->btf_id, &members);
	else
		dwarf_reader__read_members(types, &body->die, &members);
	body->members.nr = members.nr;
	if (members.nr)
		body->members.at =
			arena__copy(&types->arena, members.at, members.nr * sizeof(*members.at));
	body->is_read = true;
}

struct member_list type__get_members(const struct type *type)
{
	if (!type->body)
		return (struct member_list){};
	if (!type->body->is_read)
		read_members(type->owner, type->body);
	return type->body->members;
}
