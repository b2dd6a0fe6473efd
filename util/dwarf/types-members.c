// SPDX-License-Identifier: GPL-2.0-only
/* Finds the members of a type by name and by offset. */
#include "util/dwarf/types-state.h"

/* A search stops after this many members, since corrupt types may contain each other. */
#define MAX_STEPS 100'000

static bool find_named_member(const struct type *type, const char *name, struct member *found,
			      u32 depth, u32 *nr_steps)
{
	struct member_list members = type__get_members(type);

	for (size_t i = 0; i < members.nr && ++*nr_steps < MAX_STEPS; i++) {
		if (members.at[i].name && !strcmp(members.at[i].name, name)) {
			*found = members.at[i];
			return true;
		}
	}
	for (size_t i = 0; i < members.nr && depth < MAX_TYPE_DEPTH && *nr_steps < MAX_STEPS; i++) {
		const struct member *member = &members.at[i];

		if (!member->name &&
		    find_named_member(member->type, name, found, depth + 1, nr_steps)) {
			found->offset += member->offset;
			return true;
		}
	}
	return false;
}

bool type__find_member(const struct type *type, const char *name, struct member *found)
{
	u32 nr_steps = 0;

	return find_named_member(type, name, found, 0, &nr_steps);
}

static bool contains_offset(const struct member *member, const struct type *parent, u64 offset)
{
	u64 relative = offset - member->offset;

	if (offset < member->offset)
		return false;
	if (member->bit_size)
		return relative * 8 < (u64)member->bit_offset + member->bit_size &&
		       (!relative || relative >= member->bit_offset / 8u);
	/* An array of no elements inside a struct only marks a position. */
	if (member->type->kind == TYPE_ARRAY && !member->type->size)
		return member->offset + member->type->target->size > parent->size ||
		       offset >= parent->size;
	return relative < member->type->size;
}

static bool is_target(const struct type *type, const struct member_access *access)
{
	return !access->offset && access->is_target && access->is_target(type);
}

static const struct type *descend(const struct type *type, struct member_access *access,
				  struct buf *path, u32 depth, u32 *nr_steps);

/* Rates the fit of @access: the target, exactly one scalar, part of one, or padding. */
static int rate_member(const struct member *member, struct member_access access, u32 depth,
		       u32 *nr_steps)
{
	const struct type *leaf;

	access.offset -= member->offset;
	leaf = descend(member->type, &access, NULL, depth + 1, nr_steps);
	if (is_target(leaf, &access))
		return 3;
	if (leaf->body)
		return 0;
	return !access.offset && (!access.size || leaf->size == access.size) ? 2 : 1;
}

static const struct member *
select_member(const struct type *type, const struct member_access *access, u32 depth, u32 *nr_steps)
{
	struct member_list members = type__get_members(type);
	const struct member *best = NULL;
	int best_rating = -1;

	for (size_t i = 0; i < members.nr && ++*nr_steps < MAX_STEPS; i++) {
		const struct member *member = &members.at[i];
		int rating;

		if (!contains_offset(member, type, access->offset))
			continue;
		/* An empty base class shares its offset with the next member. */
		if (type->kind == TYPE_STRUCT && member->name)
			return member;
		rating = rate_member(member, *access, depth, nr_steps);
		if (rating > best_rating) {
			best = member;
			best_rating = rating;
		}
	}
	return best;
}

static const struct type *descend(const struct type *type, struct member_access *access,
				  struct buf *path, u32 depth, u32 *nr_steps)
{
	for (; depth < MAX_TYPE_DEPTH && !is_target(type, access); depth++) {
		const struct member *member;

		if (type->kind == TYPE_ARRAY && type->target->size) {
			type = type->target;
			if (path && access->omits_indexes)
				buf__add_text(path, "[]");
			else if (path)
				buf__printf(path, "[%" PRIu64 "]", access->offset / type->size);
			access->offset %= type->size;
			continue;
		}
		member = select_member(type, access, depth, nr_steps);
		if (!member)
			break;
		if (path && member->name)
			buf__printf(path, ".%s", member->name);
		access->offset -= member->offset;
		type = member->type;
	}
	return type;
}

const struct type *type__resolve_access(const struct type *type, struct member_access *access,
					struct buf *path)
{
	u32 nr_steps = 0;

	return descend(type, access, path, 0, &nr_steps);
}
