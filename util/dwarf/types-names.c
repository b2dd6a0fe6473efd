// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds types and functions by name, and variables by address. DWARF has no index of them that
 * compilers write by default, and a kernel has millions of entries outside its functions. So each
 * kind of lookup has its own table, which grows by one unit at a time until it has the answer.
 *
 * Variables have a shortcut. GCC writes the address of each as the bytes of DW_OP_addr, and a
 * search for those bytes finds the few units that may define it, ten times as fast as libdw reads
 * entries.
 */
#include <dwarf.h>

#include "util/base/search.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/dwarf/attributes.h"
#include "util/dwarf/debuginfo-entries.h"
#include "util/dwarf/types-state.h"

#define MAX_NESTING 64

struct entry_index {
	struct hash entries; /* of Dwarf_Die */
	size_t nr_units;     /* that have been added */
	u64 bias;	     /* of the unit that is being added */
	bool enters_functions;
	void (*add)(struct entry_index *index, Dwarf_Die *die, int tag);
};

/* A unit whose bytes have @address. A unit that may have any address is listed under 0. */
struct address_mention {
	u64 address;
	u32 unit;
};

struct dwarf_names {
	VEC(struct address_mention) mentions; /* by address */
	bool has_mentions;
	struct hash searched_units; /* for variables: of an index and a unit */
	struct entry_index types, functions, globals, static_locals;
	struct hash units; /* of struct entry_index, by the address of a unit's root */
};

const char *dwarf_tag__get_keyword(int tag)
{
	switch (tag) {
	case DW_TAG_structure_type:
		return "struct";
	case DW_TAG_class_type:
		return "class";
	case DW_TAG_union_type:
		return "union";
	case DW_TAG_enumeration_type:
		return "enum";
	default:
		return NULL;
	}
}

static void add_first(struct entry_index *index, const void *key, size_t size, Dwarf_Die *die)
{
	bool is_new;
	Dwarf_Die *entry = hash__intern(&index->entries, key, size, &is_new);

	if (is_new)
		*entry = *die;
}

static void add_type(struct entry_index *index, Dwarf_Die *die, int tag)
{
	const char *keyword = dwarf_tag__get_keyword(tag), *name;
	struct buf key __cleanup(buf__exit) = {};

	if (!keyword && tag != DW_TAG_typedef && tag != DW_TAG_base_type)
		return;
	name = die__find_text(die, DW_AT_name);
	if (!name || dwarf_hasattr(die, DW_AT_declaration))
		return;
	if (keyword) {
		buf__add_text(&key, keyword);
		buf__add_char(&key, ' ');
	}
	buf__add_text(&key, name);
	add_first(index, buf__text(&key), key.size, die);
}

static void add_by_symbol(struct entry_index *index, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)) ?:
			die__find_text(die, DW_AT_name);

	if (name)
		add_first(index, name, strlen(name), die);
}

static void add_function(struct entry_index *index, Dwarf_Die *die, int tag)
{
	if (tag == DW_TAG_subprogram && !dwarf_hasattr(die, DW_AT_declaration))
		add_by_symbol(index, die);
}

static void add_declaration(struct entry_index *index, Dwarf_Die *die, int tag)
{
	if (tag == DW_TAG_subprogram || tag == DW_TAG_variable)
		add_by_symbol(index, die);
}

static void add_static_variable(struct entry_index *index, Dwarf_Die *die, int tag)
{
	u64 address;

	if (tag != DW_TAG_variable || !dwarf_die__get_static_address(die, &address))
		return;
	address += index->bias;
	add_first(index, &address, sizeof(address), die);
}

static void add_children(struct entry_index *index, Dwarf_Die *parent, u32 depth)
{
	Dwarf_Die die;

	dwarf_die__for_each_child(&die, parent) {
		int tag = dwarf_tag(&die);
		bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;

		index->add(index, &die, tag);
		if ((tag == DW_TAG_namespace || (is_code && index->enters_functions)) &&
		    depth < MAX_NESTING)
			add_children(index, &die, depth + 1);
	}
}

static struct dwarf_names *get_names(struct types *types)
{
	if (!types->names) {
		types->names = arena__new(&types->arena, struct dwarf_names);
		*types->names = (struct dwarf_names){
			.types = { HASH_OF(Dwarf_Die), .add = add_type },
			.functions = { HASH_OF(Dwarf_Die), .add = add_function },
			.globals = { HASH_OF(Dwarf_Die), .add = add_static_variable },
			.static_locals = { HASH_OF(Dwarf_Die), .enters_functions = true,
					   .add = add_static_variable },
			.units = HASH_OF(struct entry_index),
		};
	}
	return types->names;
}

static Dwarf_Die *find_entry(struct types *types, struct entry_index *index, const void *key,
			     size_t size)
{
	size_t nr_units = types->debuginfo ? debuginfo__count_units(types->debuginfo) : 0;
	Dwarf_Die *entry;

	while (!(entry = hash__find(&index->entries, key, size)) && index->nr_units < nr_units) {
		Dwarf_Die *root =
			debuginfo__get_unit_root(types->debuginfo, index->nr_units++, &index->bias);

		if (root)
			add_children(index, root, 0);
	}
	return entry;
}

Dwarf_Die *dwarf_names__find_type(struct types *types, const char *name)
{
	return find_entry(types, &get_names(types)->types, name, strlen(name));
}

Dwarf_Die *dwarf_names__find_function(struct types *types, const char *name)
{
	return find_entry(types, &get_names(types)->functions, name, strlen(name));
}

/* Split units and clang's DWARF 5 keep their addresses in another section. */
static void add_mentions(struct types *types, Dwarf_Die *root, u32 unit)
{
	Dwarf_Off start = dwarf_dieoffset(root), next;
	const u8 *at = root->addr, *end;
	u8 unit_type;

	if (dwarf_cu_info(root->cu, NULL, &unit_type, NULL, NULL, NULL, NULL, NULL) ||
	    unit_type != DW_UT_compile || dwarf_hasattr(root, DW_AT_addr_base) ||
	    dwarf_hasattr(root, DW_AT_GNU_dwo_id) || types->address_size != sizeof(u64) ||
	    dwarf_nextcu(dwarf_cu_getdwarf(root->cu), start - dwarf_cuoffset(root), &next, NULL,
			 NULL, NULL, NULL) ||
	    next - start > types->debug_info_size - min(start, types->debug_info_size)) {
		vec__push(&types->names->mentions, (struct address_mention){ 0, unit });
		return;
	}
	/* The expression has its length, the operation and the address. */
	for (end = at + (next - start); (at = memchr(at, 1 + sizeof(u64), end - at)); at++)
		if (end - at >= 10 && at[1] == DW_OP_addr)
			*vec__add(&types->names->mentions) = (struct address_mention){
				load_u64(at + 2, types->is_big_endian != HOST_IS_BIG_ENDIAN), unit
			};
}

static void list_mentions(struct types *types)
{
	for (size_t unit = 0; unit < debuginfo__count_units(types->debuginfo); unit++) {
		Dwarf_Die *root = debuginfo__get_unit_root(types->debuginfo, unit, &(u64){});

		if (root)
			add_mentions(types, root, unit);
	}
	vec__sort_by(&types->names->mentions, address);
	types->names->has_mentions = true;
}

/* Adds the units that are listed under @listed to @index, until it has @address. */
static Dwarf_Die *search_mentions(struct types *types, struct entry_index *index, u64 listed,
				  u64 address)
{
	struct dwarf_names *names = types->names;
	size_t end = search__count_up_to(names->mentions.at, names->mentions.nr,
					 sizeof(*names->mentions.at), 0, listed);
	Dwarf_Die *entry;

	while (!(entry = hash__find(&index->entries, &address, sizeof(address))) && end &&
	       names->mentions.at[--end].address == listed) {
		const u32 key[] = { index->enters_functions, names->mentions.at[end].unit };
		bool is_new;

		hash__intern(&names->searched_units, key, sizeof(key), &is_new);
		if (is_new)
			add_children(
				index,
				debuginfo__get_unit_root(types->debuginfo, key[1], &index->bias),
				0);
	}
	return entry;
}

/* It is "name.0" from GCC, "function.name" from clang, and "_ZZ..." in C++. */
bool symbol__is_function_static(const char *symbol)
{
	return strchr(symbol, '.') || text__starts_with(symbol, "_ZZ");
}

Dwarf_Die *dwarf_names__find_global(struct types *types, const char *symbol, u64 address)
{
	struct dwarf_names *names = get_names(types);
	struct entry_index *index =
		symbol__is_function_static(symbol) ? &names->static_locals : &names->globals;

	if (!types->debuginfo)
		return NULL;
	if (!names->has_mentions)
		list_mentions(types);
	return search_mentions(types, index, address, address) ?:
		       search_mentions(types, index, 0, address);
}

Dwarf_Die *dwarf_names__find_in_unit(struct types *types, u64 code_address, const char *name)
{
	Dwarf_Die *root =
		types->debuginfo ? debuginfo__find_unit_root(types->debuginfo, code_address) : NULL;
	struct entry_index *index;
	bool is_new;

	if (!root)
		return NULL;
	index = hash__intern(&get_names(types)->units, &root->addr, sizeof(root->addr), &is_new);
	if (is_new) {
		*index = (struct entry_index){ HASH_OF(Dwarf_Die), .add = add_declaration };
		add_children(index, root, 0);
	}
	return hash__find(&index->entries, name, strlen(name));
}

void dwarf_names__delete(struct dwarf_names *names)
{
	struct entry_index *index;

	if (!names)
		return;
	hash__for_each(index, &names->units)
		hash__exit(&index->entries);
	hash__exit(&names->units);
	hash__exit(&names->searched_units);
	vec__exit(&names->mentions);
	hash__exit(&names->types.entries);
	hash__exit(&names->functions.entries);
	hash__exit(&names->globals.entries);
	hash__exit(&names->static_locals.entries);
}
