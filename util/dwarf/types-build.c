// SPDX-License-Identifier: GPL-2.0-only
/* The constructors that both readers use, so that a type has one spelling in either format. */
#include "util/dwarf/types-state.h"

/* A name is cut to this length where it becomes part of another. */
#define MAX_NAME_LENGTH 1024

struct type *types__add(struct types *types, enum type_kind kind, const char *name, u64 size)
{
	struct type *type = arena__new(&types->arena, struct type);

	*type = (struct type){ .name = name ?: "?", .size = size, .kind = kind, .owner = types };
	return type;
}

struct type *types__add_tagged(struct types *types, enum type_kind kind, const char *keyword,
			       const char *tag, u64 size)
{
	bool is_anonymous = !tag || !*tag;
	const char *name = arena__printf(&types->arena, "%s %.*s", keyword, MAX_NAME_LENGTH,
					 is_anonymous ? "{...}" : tag);
	struct type *type = types__add(types, kind, name, size);

	type->is_anonymous = is_anonymous;
	if (kind != TYPE_ENUM)
		type->body = arena__new(&types->arena, struct type_body);
	return type;
}

const struct type *types__add_pointer(struct types *types, const struct type *target, u64 size)
{
	bool has_star = target->kind == TYPE_POINTER && !target->aliased;
	const char *name = arena__printf(&types->arena, "%.*s%s", MAX_NAME_LENGTH, target->name,
					 has_star ? "*" : " *");
	struct type *type = types__add(types, TYPE_POINTER, name, size);

	type->target = target;
	return type;
}

const struct type *types__add_array(struct types *types, const struct type *element, u64 nr)
{
	/* The new dimension is the outermost, so it precedes those of the element. */
	const char *inner = element->kind == TYPE_ARRAY ? strchr(element->name, '[') : NULL;
	size_t length = inner ? (size_t)(inner - element->name) : strlen(element->name);
	const char *name = arena__printf(&types->arena, "%.*s[%.0" PRIu64 "]%.*s",
					 (int)min(length, MAX_NAME_LENGTH), element->name, nr,
					 MAX_NAME_LENGTH, inner ?: "");
	struct type *type = types__add(types, TYPE_ARRAY, name, 0);

	if (ckd_mul(&type->size, element->size, nr))
		type->size = 0;
	type->target = element;
	return type;
}

const struct type *types__add_function(struct types *types, const struct type *return_type)
{
	const char *name =
		arena__printf(&types->arena, "%.*s ()", MAX_NAME_LENGTH, return_type->name);
	struct type *type = types__add(types, TYPE_FUNCTION, name, 0);

	type->target = return_type;
	return type;
}

const struct type *types__add_typedef(struct types *types, const char *name,
				      const struct type *aliased)
{
	struct type *type;

	if (!name || !*name)
		return aliased;
	type = arena__copy(&types->arena, aliased, sizeof(*aliased));
	type->name = name;
	type->aliased = aliased;
	type->is_anonymous = false;
	return type;
}

struct member member__from_bits(const char *name, const struct type *type, u64 bit_position,
				u32 bit_size)
{
	struct member member = { name && *name ? name : NULL, type, bit_position / 8 };
	u64 unit_bits = 8 * type->size;

	if (!bit_size)
		return member;
	/* In a packed struct, a bit field may cross the boundary of its type. */
	if (!unit_bits || unit_bits > 128 || bit_position % unit_bits + bit_size > unit_bits)
		unit_bits = 8;
	member.bit_offset = bit_position % unit_bits;
	member.bit_size = bit_size;
	member.offset = (bit_position - member.bit_offset) / 8;
	return member;
}
