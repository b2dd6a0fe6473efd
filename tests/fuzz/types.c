// SPDX-License-Identifier: GPL-2.0-only
/* Reads the types, variables and functions of an ELF file's DWARF and BTF, or of raw BTF. */
#include "util/dwarf/types.h"

#include "tests/support/fuzz-binary.h"
#include "util/arch/effect.h"

#define MAX_SYMBOLS 64

static void visit_type(const struct type *type)
{
	struct buf path __cleanup(buf__exit) = {};
	struct member member;

	for (int depth = 0; type && depth < 3; depth++, type = type__get_target(type)) {
		buf__add_text(&path, type__strip_typedefs(type)->name);
		type__find_member(type, "high", &member);
		for (u64 offset = 0; offset < 72; offset += 18)
			type__resolve_access(type, &(struct member_access){ offset, 2 }, &path);
	}
}

static void visit_function(const struct typed_function *function, u64 address)
{
	if (!function)
		return;
	visit_type(function->return_type);
	typed_function__find_variable(function, "item", address);
	for (u32 i = 0; i < min(function->nr_variables, 8); i++)
		visit_type(function->variables[i].type);
}

static void visit_names(struct types *types)
{
	const struct variable *variable = types__find_per_cpu_variable(types, 8, &(u64){});

	visit_type(variable ? variable->type : NULL);
	visit_type(types__find_type(types, "struct item"));
	visit_type(types__find_type(types, "count_t"));
	visit_type(types__find_global(types, "counts", 0));
	visit_function(types__find_prototype(types, "sum_items"), 0);
}

static void visit_symbols(struct types *types, const struct binary *binary)
{
	u64 code_address = 0;

	for (size_t i = min(binary->symtab.nr, MAX_SYMBOLS); i--;) {
		struct elf_symbol symbol = binary__symbol(binary, &binary->symtab, i);
		u64 size = 0;
		const u8 *bytes = binary__bytes_at(binary, symbol.address, &size);

		code_address = symbol.type == STT_FUNC ? symbol.address : code_address;
		visit_function(types__find_function_at(types, symbol.address), symbol.address);
		visit_type(
			types__find_global_from(types, code_address, symbol.name, symbol.address));
		visit_type(types__find_return_type_from(types, 0, symbol.name, symbol.address));
		for (u64 at = 0; bytes && effect__can_decode(binary->machine) && at < min(size, 32);
		     at++)
			effect__decode(binary->machine, bytes + at, size - at, symbol.address + at);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct binary *binary = fuzz__binary(data, size);
	struct types *types =
		binary ? types__new(binary, NULL, NULL) : types__from_btf(data, size, NULL);

	if (types)
		visit_names(types);
	if (binary)
		visit_symbols(types, binary);
	types__delete(types);
	binary__close(binary);
	return 0;
}
