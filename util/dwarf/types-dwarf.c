// SPDX-License-Identifier: GPL-2.0-only
/* Reads types from DWARF entries. The members of a struct are read only when they are needed. */
#include <dwarf.h>

#include "util/dwarf/attributes.h"
#include "util/dwarf/debuginfo-entries.h"
#include "util/dwarf/types-state.h"

#define MAX_DIMENSIONS 16

static const struct type *read_type(struct types *types, Dwarf_Die *die, u32 depth);

static const struct type *read_referenced_type(struct types *types, Dwarf_Die *die,
					       unsigned int name, u32 depth)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	if (!dwarf_formref_die(die__find_attribute(die, name, &attribute), &target))
		return &types->void_type;
	return read_type(types, &target, depth);
}

static const struct type *convert_base_type(struct types *types, Dwarf_Die *die, u64 size)
{
	u64 encoding = die__get_number(die, DW_AT_encoding, 0);
	bool is_float = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
	struct type *type = types__add(types, is_float ? TYPE_FLOAT : TYPE_INTEGER,
				       die__find_text(die, DW_AT_name), size);

	type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	type->is_character = encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char;
	return type;
}

static const struct type *convert_composite(struct types *types, Dwarf_Die *die, u64 size)
{
	int tag = dwarf_tag(die);
	struct type *type = types__add_tagged(
		types, tag == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT,
		dwarf_tag__get_keyword(tag), die__find_text(die, DW_AT_name), size);

	type->is_declaration = dwarf_hasattr(die, DW_AT_declaration);
	type->body->die = *die;
	return type;
}

/* One entry has all dimensions, the outermost first. A bound that is no constant counts as 0. */
static const struct type *convert_array(struct types *types, Dwarf_Die *die,
					const struct type *element)
{
	u64 counts[MAX_DIMENSIONS];
	size_t nr = 0;
	Dwarf_Die child;

	dwarf_die__for_each_child(&child, die) {
		if (dwarf_tag(&child) == DW_TAG_subrange_type && nr < MAX_DIMENSIONS)
			counts[nr++] =
				die__get_number(&child, DW_AT_count,
						die__get_number(&child, DW_AT_upper_bound, -1) + 1);
	}
	if (!nr)
		counts[nr++] = 0;
	while (nr)
		element = types__add_array(types, element, counts[--nr]);
	return element;
}

/* For the entries that modify the type @target. */
static const struct type *convert_derived_type(struct types *types, Dwarf_Die *die, u64 size,
					       const struct type *target)
{
	struct type *type;

	switch (dwarf_tag(die)) {
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return types__add_pointer(types, target, size ?: types->address_size);
	case DW_TAG_array_type:
		return convert_array(types, die, target);
	case DW_TAG_subroutine_type:
		return types__add_function(types, target);
	case DW_TAG_typedef:
		return types__add_typedef(types, die__find_text(die, DW_AT_name), target);
	case DW_TAG_enumeration_type:
		type = types__add_tagged(types, TYPE_ENUM, "enum", die__find_text(die, DW_AT_name),
					 size);
		type->is_signed = target->is_signed;
		return type;
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
	case DW_TAG_immutable_type:
		return target;
	default:
		return &types->void_type;
	}
}

static const struct type *convert_type(struct types *types, Dwarf_Die *die, u32 depth)
{
	u64 size = die__get_number(die, DW_AT_byte_size, 0);

	if (dwarf_hasattr(die, DW_AT_signature))
		return read_referenced_type(types, die, DW_AT_signature, depth);
	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return convert_base_type(types, die, size);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return convert_composite(types, die, size);
	default:
		return convert_derived_type(types, die, size,
					    read_referenced_type(types, die, DW_AT_type, depth));
	}
}

static const struct type *read_type(struct types *types, Dwarf_Die *die, u32 depth)
{
	const struct type **type;

	if (depth >= MAX_TYPE_DEPTH)
		return &types->void_type;
	type = hash__intern(&types->by_die, &die->addr, sizeof(die->addr), NULL);
	if (!*type)
		*type = convert_type(types, die, depth + 1);
	return *type;
}

const struct type *dwarf_reader__read_type(struct types *types, Dwarf_Die *die)
{
	return read_type(types, die, 0);
}

const struct type *dwarf_reader__get_type_of(struct types *types, Dwarf_Die *die)
{
	return read_referenced_type(types, die, DW_AT_type, 0);
}

/* Fails for a virtual base class, whose offset is computed at run time. */
static bool get_member_offset(Dwarf_Die *die, u64 *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t nr;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute) ||
	    !dwarf_formudata(&attribute, offset))
		return true;
	if (dwarf_getlocation(&attribute, &operations, &nr) || nr != 1)
		return false;
	*offset = operations->number;
	return operations->atom == DW_OP_plus_uconst;
}

/* DWARF 2 to 4 count DW_AT_bit_offset from the most significant bit of the storage unit. */
static u64 get_bit_position(struct types *types, Dwarf_Die *die, const struct type *type,
			    u64 offset, u64 bit_size)
{
	u64 from_top = die__get_number(die, DW_AT_bit_offset, 0);

	if (!dwarf_hasattr(die, DW_AT_bit_offset))
		return 8 * offset + die__get_number(die, DW_AT_data_bit_offset, 0);
	if (types->is_big_endian)
		return 8 * offset + from_top;
	return 8 * (offset + die__get_number(die, DW_AT_byte_size, type->size)) - from_top -
	       bit_size;
}

void dwarf_reader__read_members(struct types *types, Dwarf_Die *parent, struct member_vec *members)
{
	Dwarf_Die die;

	dwarf_die__for_each_child(&die, parent) {
		int tag = dwarf_tag(&die);
		const struct type *type;
		u64 offset, bit_size;

		/* A declaration is a static member. */
		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&die, DW_AT_declaration) || !get_member_offset(&die, &offset))
			continue;
		type = dwarf_reader__get_type_of(types, &die);
		bit_size = die__get_number(&die, DW_AT_bit_size, 0);
		vec__push(members,
			  member__from_bits(die__find_text(&die, DW_AT_name), type,
					    get_bit_position(types, &die, type, offset, bit_size),
					    bit_size));
	}
}
