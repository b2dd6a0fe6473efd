// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the variables of a function. In optimized code a variable moves, so its DW_AT_location is a
 * list of address ranges, each with an expression. Nearly all expressions are one operation that
 * names a register or a stack slot, and only those are kept. A variable that has a single
 * expression is valid throughout its scope.
 */
#include <dwarf.h>

#include "util/dwarf/attributes.h"
#include "util/dwarf/debuginfo-entries.h"
#include "util/dwarf/types-state.h"

#define MAX_SCOPE_DEPTH 256

struct function_reader {
	struct types *types;
	u64 bias;
	bool has_frame_base;
	struct location frame_base; /* as if it were a variable at offset 0 from it */
	VEC(struct variable) variables;
	VEC(struct location) locations; /* of the current variable */
};

static bool decode_address(Dwarf_Attribute *attribute, Dwarf_Op *operation, u64 *address)
{
	Dwarf_Attribute indirect;

	*address = operation->number;
	if (operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index)
		return !dwarf_getlocation_attr(attribute, operation, &indirect) &&
		       !dwarf_formaddr(&indirect, address);
	return operation->atom == DW_OP_addr;
}

bool dwarf_die__get_static_address(Dwarf_Die *die, u64 *address)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t nr;

	return dwarf_attr(die, DW_AT_location, &attribute) &&
	       !dwarf_getlocation(&attribute, &operations, &nr) && nr == 1 &&
	       decode_address(&attribute, operations, address);
}

static bool set_location(struct location *location, enum location_kind kind, u64 reg, u64 offset)
{
	location->kind = kind;
	location->reg = min(reg, UINT16_MAX);
	location->offset = offset;
	return true;
}

/* An operation that DW_OP_stack_value follows computes the value, and not its address. */
static bool decode_operation(const struct function_reader *reader, Dwarf_Attribute *attribute,
			     Dwarf_Op *operation, bool is_value, struct location *location)
{
	enum location_kind relative_kind = is_value ? LOCATION_REGISTER : LOCATION_MEMORY;
	u8 atom = operation->atom;
	u64 address;

	if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
		return set_location(location, LOCATION_REGISTER, atom - DW_OP_reg0, 0);
	if (atom == DW_OP_regx)
		return set_location(location, LOCATION_REGISTER, operation->number, 0);
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return set_location(location, relative_kind, atom - DW_OP_breg0, operation->number);
	if (atom == DW_OP_bregx)
		return set_location(location, relative_kind, operation->number, operation->number2);
	if (atom == DW_OP_call_frame_cfa && !is_value)
		return set_location(location, LOCATION_CFA, 0, 0);
	if (atom == DW_OP_fbreg && reader->has_frame_base && !is_value)
		return set_location(location, reader->frame_base.kind, reader->frame_base.reg,
				    reader->frame_base.offset + operation->number);
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31 && is_value)
		return set_location(location, LOCATION_CONSTANT, 0, atom - DW_OP_lit0);
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts && is_value)
		return set_location(location, LOCATION_CONSTANT, 0, operation->number);
	return !is_value && decode_address(attribute, operation, &address) &&
	       set_location(location, LOCATION_STATIC, 0, address + reader->bias);
}

/* DW_OP_piece divides an expression into one for each part of the variable. */
static void add_expression(struct function_reader *reader, Dwarf_Attribute *attribute,
			   Dwarf_Op *operations, size_t nr, struct location location)
{
	for (size_t first = 0, end; first < nr; first = end + 1) {
		bool is_value;

		for (end = first; end < nr && operations[end].atom != DW_OP_piece; end++)
			;
		is_value = end - first == 2 && operations[first + 1].atom == DW_OP_stack_value;
		location.piece_size = end < nr ? operations[end].number : 0;
		if ((end - first == 1 || is_value) &&
		    decode_operation(reader, attribute, &operations[first], is_value, &location))
			vec__push(&reader->locations, location);
		location.piece_offset += location.piece_size;
	}
}

/* Restricts the locations from @first on, which have no range yet, to the ranges of @scope. */
static void apply_scope(struct function_reader *reader, Dwarf_Die *scope, size_t first)
{
	size_t nr = reader->locations.nr - first;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; nr && (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0;) {
		for (size_t i = first; i < first + nr; i++) {
			struct location location = reader->locations.at[i];

			location.start = start + reader->bias;
			location.end = end + reader->bias;
			vec__push(&reader->locations, location);
		}
	}
	if (!nr)
		return;
	reader->locations.nr -= nr;
	memmove(reader->locations.at + first, reader->locations.at + first + nr,
		(reader->locations.nr - first) * sizeof(struct location));
}

static void read_locations(struct function_reader *reader, Dwarf_Die *die, Dwarf_Die *scope)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	Dwarf_Sword value;
	size_t nr;

	if (!dwarf_formsdata(dwarf_attr(die, DW_AT_const_value, &attribute), &value)) {
		vec__push(&reader->locations,
			  (struct location){ .kind = LOCATION_CONSTANT, .offset = value });
		return apply_scope(reader, scope, 0);
	}
	if (!dwarf_attr(die, DW_AT_location, &attribute))
		return;
	for (ptrdiff_t at = 0; (at = dwarf_getlocations(&attribute, at, &base, &start, &end,
							&operations, &nr)) > 0;) {
		size_t first = reader->locations.nr;

		add_expression(reader, &attribute, operations, nr,
			       (struct location){ start + reader->bias, end + reader->bias });
		if (!start && end == (Dwarf_Addr)-1)
			apply_scope(reader, scope, first);
	}
}

/* @scope is NULL if no locations are needed. */
static void add_variable(struct function_reader *reader, Dwarf_Die *die, Dwarf_Die *scope,
			 u16 inline_depth)
{
	struct variable variable = {
		.name = die__find_text(die, DW_AT_name) ?: "",
		.type = dwarf_reader__get_type_of(reader->types, die),
		.is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter,
		.inline_depth = inline_depth,
	};

	reader->locations.nr = 0;
	if (scope)
		read_locations(reader, die, scope);
	variable.nr_locations = reader->locations.nr;
	if (variable.nr_locations)
		variable.locations = arena__copy(&reader->types->arena, reader->locations.at,
						 variable.nr_locations * sizeof(struct location));
	vec__push(&reader->variables, variable);
}

/* Adds all under @parent but the function's own parameters. @scope has the address ranges. */
static void add_locals(struct function_reader *reader, Dwarf_Die *parent, Dwarf_Die *scope,
		       u32 depth, u16 inline_depth)
{
	Dwarf_Die die;

	dwarf_die__for_each_child(&die, parent) {
		int tag = dwarf_tag(&die);
		bool is_inlined = tag == DW_TAG_inlined_subroutine;

		if (tag == DW_TAG_variable || (tag == DW_TAG_formal_parameter && depth)) {
			add_variable(reader, &die, scope, inline_depth);
		} else if ((is_inlined || tag == DW_TAG_lexical_block) && depth < MAX_SCOPE_DEPTH) {
			bool has_code = dwarf_hasattr(&die, DW_AT_low_pc) ||
					dwarf_hasattr(&die, DW_AT_ranges);

			add_locals(reader, &die, has_code ? &die : scope, depth + 1,
				   inline_depth + is_inlined);
		}
	}
}

/* GCC's frame base is the CFA, and clang's is the content of a register. */
static void read_frame_base(struct function_reader *reader, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t nr;

	reader->has_frame_base =
		dwarf_attr(die, DW_AT_frame_base, &attribute) &&
		!dwarf_getlocation(&attribute, &operations, &nr) && nr == 1 &&
		decode_operation(reader, &attribute, operations, false, &reader->frame_base);
	if (reader->frame_base.kind == LOCATION_REGISTER)
		reader->frame_base.kind = LOCATION_MEMORY;
}

static const struct typed_function *read_function(struct function_reader *reader, Dwarf_Die *die,
						  bool needs_locations)
{
	struct arena *arena = &reader->types->arena;
	struct typed_function *function = arena__new(arena, struct typed_function);
	Dwarf_Die child;

	function->name = die__find_text(die, DW_AT_name) ?: "";
	function->return_type = dwarf_reader__get_type_of(reader->types, die);
	read_frame_base(reader, die);
	dwarf_die__for_each_child(&child, die) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			add_variable(reader, &child, needs_locations ? die : NULL, 0);
	}
	function->nr_parameters = reader->variables.nr;
	if (needs_locations)
		add_locals(reader, die, die, 0, 0);
	function->nr_variables = reader->variables.nr;
	if (function->nr_variables)
		function->variables = arena__copy(arena, reader->variables.at,
						  function->nr_variables * sizeof(struct variable));
	vec__exit(&reader->variables);
	vec__exit(&reader->locations);
	return function;
}

const struct typed_function *dwarf_reader__read_function(struct types *types, Dwarf_Die *die,
							 u64 bias)
{
	return read_function(&(struct function_reader){ types, bias }, die, true);
}

const struct typed_function *dwarf_reader__read_prototype(struct types *types, Dwarf_Die *die)
{
	return read_function(&(struct function_reader){ types }, die, false);
}
