// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads types from BTF, which is an array of records that refer to each other by index. libbpf
 * checks the size of each record, but not those indexes or the offsets of names.
 */
#include <bpf/btf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/dwarf/types-state.h"

/* libbpf 1.1 declares btf__new_split() but does not define it, so the bytes go through a file. */
struct btf *btf_reader__parse_split(const void *data, size_t size, struct btf *base)
{
	int fd = memfd_create("btf", MFD_CLOEXEC);
	struct btf *btf = NULL;
	char path[32];

	if (fd < 0)
		return NULL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (!file__write(fd, data, size))
		btf = btf__parse_raw_split(path, base);
	close(fd);
	return btf;
}

static const char *get_name(const struct types *types, u32 offset)
{
	return btf__name_by_offset(types->btf, offset) ?: "";
}

static const struct type *read_type(struct types *types, u32 id, u32 depth);

static const struct type *convert_integer(struct types *types, const struct btf_type *record)
{
	const char *name = get_name(types, record->name_off);
	struct type *type = types__add(types, TYPE_INTEGER, name, record->size);

	type->is_signed = btf_int_encoding(record) & BTF_INT_SIGNED;
	/* pahole does not set BTF_INT_CHAR. */
	type->is_character = record->size == 1 && strstr(name, "char");
	return type;
}

static const struct type *convert_composite(struct types *types, const struct btf_type *record,
					    u32 id)
{
	bool is_declaration = btf_is_fwd(record);
	bool is_union = is_declaration ? btf_kflag(record) : btf_is_union(record);
	struct type *type = types__add_tagged(
		types, is_union ? TYPE_UNION : TYPE_STRUCT, is_union ? "union" : "struct",
		get_name(types, record->name_off), is_declaration ? 0 : record->size);

	type->is_declaration = is_declaration;
	type->body->btf_id = id;
	return type;
}

static const struct type *convert_type(struct types *types, const struct btf_type *record, u32 id,
				       u32 depth)
{
	const char *name = get_name(types, record->name_off);
	struct type *type;

	switch (btf_kind(record)) {
	case BTF_KIND_INT:
		return convert_integer(types, record);
	case BTF_KIND_FLOAT:
		return types__add(types, TYPE_FLOAT, name, record->size);
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		type = types__add_tagged(types, TYPE_ENUM, "enum", name, record->size);
		type->is_signed = btf_kflag(record);
		return type;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_FWD:
		return convert_composite(types, record, id);
	case BTF_KIND_PTR:
		return types__add_pointer(types, read_type(types, record->type, depth),
					  btf__pointer_size(types->btf) ?: sizeof(u64));
	case BTF_KIND_ARRAY:
		return types__add_array(types, read_type(types, btf_array(record)->type, depth),
					btf_array(record)->nelems);
	case BTF_KIND_FUNC_PROTO:
		return types__add_function(types, read_type(types, record->type, depth));
	case BTF_KIND_TYPEDEF:
		return types__add_typedef(types, name, read_type(types, record->type, depth));
	case BTF_KIND_CONST:
	case BTF_KIND_VOLATILE:
	case BTF_KIND_RESTRICT:
	case BTF_KIND_TYPE_TAG:
	case BTF_KIND_VAR:
		return read_type(types, record->type, depth);
	default:
		return &types->void_type;
	}
}

static const struct type *read_type(struct types *types, u32 id, u32 depth)
{
	const struct btf_type *record = btf__type_by_id(types->btf, id);
	const struct type **type;

	if (!record || depth >= MAX_TYPE_DEPTH)
		return &types->void_type;
	type = hash__intern(&types->by_btf_id, &id, sizeof(id), NULL);
	if (!*type)
		*type = convert_type(types, record, id, depth + 1);
	return *type;
}

void btf_reader__read_members(struct types *types, u32 id, struct member_vec *members)
{
	const struct btf_type *record = btf__type_by_id(types->btf, id);

	for (u32 i = 0; btf_is_composite(record) && i < btf_vlen(record); i++) {
		const struct btf_member *member = &btf_members(record)[i];

		vec__push(members, member__from_bits(get_name(types, member->name_off),
						     read_type(types, member->type, 0),
						     btf_member_bit_offset(record, i),
						     btf_member_bitfield_size(record, i)));
	}
}

struct named_record {
	u32 id;
	bool has_duplicate;
};

/* libbpf's own search is linear, and a kernel has more than 100,000 records. */
static void index_names(struct types *types)
{
	types->btf_names = HASH_OF(struct named_record);
	for (u32 id = 1, nr = btf__type_cnt(types->btf); id < nr; id++) {
		const struct btf_type *record = btf__type_by_id(types->btf, id);
		const char *name = get_name(types, record->name_off);
		const u64 key[] = { hash__digest(name, strlen(name)).low, btf_kind(record) };
		struct named_record *entry =
			*name ? hash__intern(&types->btf_names, key, sizeof(key), NULL) : NULL;

		if (entry)
			*entry = (struct named_record){ entry->id ?: id, entry->id };
	}
}

static struct named_record find_record(struct types *types, const char *name, u32 kind)
{
	const u64 key[] = { hash__digest(name, strlen(name)).low, kind };
	const struct named_record *entry;

	if (!types->btf_names.value_size)
		index_names(types);
	entry = hash__find(&types->btf_names, key, sizeof(key));
	return entry ? *entry : (struct named_record){};
}

/* Returns 0 if no record has @name and @kind. */
static u32 find_id(struct types *types, const char *name, u32 kind)
{
	return find_record(types, name, kind).id;
}

const struct type *btf_reader__find_type(struct types *types, const char *name)
{
	static const struct {
		const char *prefix;
		u32 kind;
	} forms[] = {
		{ "struct ", BTF_KIND_STRUCT }, { "union ", BTF_KIND_UNION },
		{ "enum ", BTF_KIND_ENUM },	{ "enum ", BTF_KIND_ENUM64 },
		{ "", BTF_KIND_TYPEDEF },	{ "", BTF_KIND_INT },
		{ "", BTF_KIND_FLOAT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		u32 id;

		if (!text__starts_with(name, forms[i].prefix))
			continue;
		id = find_id(types, name + strlen(forms[i].prefix), forms[i].kind);
		if (id)
			return read_type(types, id, 0);
	}
	return NULL;
}

const struct type *btf_reader__find_global(struct types *types, const char *name)
{
	struct named_record record = find_record(types, name, BTF_KIND_VAR);

	/* Static variables may share a name, and then only DWARF tells them apart. */
	return record.id && !record.has_duplicate ? read_type(types, record.id, 0) : NULL;
}

void btf_reader__read_per_cpu_variables(struct types *types)
{
	u32 id = find_id(types, ".data..percpu", BTF_KIND_DATASEC);
	const struct btf_type *section = btf__type_by_id(types->btf, id);

	for (u32 i = 0; id && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *entry = &btf_var_secinfos(section)[i];
		const struct btf_type *record = btf__type_by_id(types->btf, entry->type);

		if (record)
			*vec__add(&types->per_cpu_variables) = (struct per_cpu_variable){
				entry->offset,
				{ get_name(types, record->name_off),
				  read_type(types, entry->type, 0) },
			};
	}
	vec__sort_by(&types->per_cpu_variables, offset);
}

const struct typed_function *btf_reader__find_prototype(struct types *types, const char *name)
{
	u32 id = find_id(types, name, BTF_KIND_FUNC);
	const struct btf_type *record = btf__type_by_id(types->btf, id);
	const struct btf_type *prototype = btf__type_by_id(types->btf, record->type);
	struct typed_function *function;
	struct variable *variables;

	if (!id || !prototype || !btf_is_func_proto(prototype))
		return NULL;
	function = arena__new(&types->arena, struct typed_function);
	variables = arena__zalloc(&types->arena, btf_vlen(prototype) * sizeof(*variables));
	function->name = get_name(types, record->name_off);
	function->return_type = read_type(types, prototype->type, 0);
	function->variables = variables;
	/* A last parameter of type 0 stands for "...". */
	for (u32 i = 0; i < btf_vlen(prototype) && btf_params(prototype)[i].type; i++) {
		variables[i].name = get_name(types, btf_params(prototype)[i].name_off);
		variables[i].type = read_type(types, btf_params(prototype)[i].type, 0);
		variables[i].is_parameter = true;
		function->nr_variables = ++function->nr_parameters;
	}
	return function;
}
