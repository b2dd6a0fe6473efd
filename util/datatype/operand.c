// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the object that a memory operand refers to. The sources are tried in this order:
 *
 * 1. A pointer variable that DWARF locates in the base register.
 * 2. The value that the analysis has followed into that register: a pointer, or the address of a
 *    global variable.
 * 3. A variable that DWARF locates at the operand's address, as on the stack.
 * 4. A value that was spilled to that stack slot.
 *
 * An offset outside the type shows a cast or container_of(), and then the type is not the answer.
 */
#include "util/datatype/state.h"

/* Where the C library, and x86-64 Linux before 6.15, keep the stack protector's value. */
#define CANARY_OFFSET 0x28
/* Smaller displacements are offsets in an object, and not the addresses of variables. */
#define MIN_VARIABLE_ADDRESS 0x10000

static const struct value unknown = { .kind = VALUE_UNKNOWN };

static bool is_pointer(const struct value *value)
{
	return value->kind == VALUE_TYPED && value->type->kind == TYPE_POINTER;
}

struct value live_variable__get_value(const struct live_variable *variable)
{
	const struct location *location = variable->location;
	struct member_access piece = { location->piece_offset, location->piece_size };
	const struct type *type = variable->type;

	/* A struct in a register is the member that it has there. */
	if (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION || type->kind == TYPE_ARRAY)
		type = type__resolve_access(type, &piece, NULL);
	return piece.offset ? unknown :
			      (struct value){ type, (s64) - (u64)location->offset, VALUE_TYPED };
}

u64 value__get_rank(const struct value *value)
{
	const struct type *target = is_pointer(value) ? type__get_target(value->type) : NULL;

	if (!target)
		return value->kind == VALUE_TYPED;
	if (target->kind == TYPE_STRUCT || target->kind == TYPE_UNION)
		return MIN_STRUCT_RANK + min(target->size, UINT32_MAX);
	return target->size ? 3 : 2;
}

static struct value add_constant(struct value value, s64 addend)
{
	value.offset = (s64)((u64)value.offset + (u64)addend);
	return value;
}

static bool is_address(const struct value *value)
{
	return is_pointer(value) || value->kind == VALUE_STACK;
}

struct value value__add(struct value left, struct value right)
{
	if (left.kind == VALUE_PER_CPU_OFFSET && right.kind == VALUE_CONSTANT &&
	    !right.is_indexed && (u64)right.offset < MIN_VARIABLE_ADDRESS)
		return add_constant(left, right.offset);
	if (left.kind == VALUE_PER_CPU_OFFSET || is_address(&right) ||
	    (right.kind == VALUE_CONSTANT && left.kind != VALUE_CONSTANT && !is_address(&left))) {
		struct value other = left;

		left = right;
		right = other;
	}
	if (is_address(&right) || (!is_address(&left) && left.kind != VALUE_CONSTANT))
		return unknown;
	if (right.kind == VALUE_CONSTANT || right.kind == VALUE_PER_CPU_OFFSET) {
		left.is_indexed |= right.is_indexed;
		return add_constant(left, right.offset);
	}
	left.is_indexed = true;
	return left;
}

struct value flow_state__get_register(const struct flow_state *state, u8 reg)
{
	return reg == NO_REGISTER ? unknown : state->registers[reg];
}

static struct value add_to_base(const struct flow_state *state, struct value base,
				const struct memory_operand *memory)
{
	struct value index =
		memory->scale == 1 ? flow_state__get_register(state, memory->index) : unknown;

	if (memory->index != NO_REGISTER)
		base = value__add(base, index);
	return value__add(base, (struct value){ NULL, memory->displacement, VALUE_CONSTANT });
}

struct value flow_state__compute_address(const struct flow_state *state,
					 const struct memory_operand *memory)
{
	return add_to_base(state,
			   memory->base == NO_REGISTER ? (struct value){ .kind = VALUE_CONSTANT } :
							 state->registers[memory->base],
			   memory);
}

static bool has_flexible_array(const struct type *type)
{
	struct member_list members = type__get_members(type);

	return members.nr && members.at[members.nr - 1].type->kind == TYPE_ARRAY;
}

static bool is_composite(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

struct data_access type__access_object(const struct type *type, u64 offset)
{
	if (type->size && offset >= type->size && !((s64)offset > 0 && has_flexible_array(type)))
		return (struct data_access){};
	for (int depth = 0; type->kind == TYPE_ARRAY && depth < 16; depth++) {
		type = type__get_target(type);
		offset = type->size ? offset % type->size : offset;
	}
	if (!type->size)
		return (struct data_access){};
	return (struct data_access){ type, offset, .kind = ACCESS_TYPED };
}

static struct data_access access_pointee(const struct value *address, u8 size)
{
	const struct type *target = is_pointer(address) ? type__get_target(address->type) : NULL;

	if (!target || !target->size)
		return (struct data_access){};
	/* A pointer to a scalar is often one into an array. */
	if (!is_composite(target) && size == target->size && !(address->offset % size))
		return type__access_object(target, 0);
	return type__access_object(target, address->offset);
}

static struct data_access access_declared_pointer(const struct flow_state *state,
						  const struct flow_insn *insn,
						  const struct memory_operand *memory)
{
	struct data_access best = {};
	u64 best_rank = 0;

	for (const struct live_variable *at = insn->variables; at; at = at->next) {
		struct data_access access;
		struct value base;

		if (at->location->kind != LOCATION_REGISTER || at->location->reg != memory->base)
			continue;
		base = live_variable__get_value(at);
		if (!is_pointer(&base))
			continue;
		base = add_to_base(state, base, memory);
		access = access_pointee(&base, memory->size);
		if (access.kind && value__get_rank(&base) > best_rank) {
			best = access;
			best_rank = value__get_rank(&base);
		}
	}
	return best;
}

/* Sets *@name to the variable's. */
static struct data_access access_global(const struct flow_context *context,
					const struct flow_insn *insn, u64 address,
					const char **name)
{
	const struct symbol *symbol;
	struct data_access access = {};
	const struct type *type = NULL;
	u64 offset;

	if (!dso__address_to_offset(context->dso, address, &offset))
		return (struct data_access){};
	symbol = dso__find_symbol(context->dso, offset);
	if (!symbol)
		return (struct data_access){};
	offset -= symbol->start;
	*name = symbol->mangled;
	if (context->types)
		type = types__find_global_from(context->types, insn->effect.insn.address,
					       symbol->mangled, address - offset);
	if (type)
		access = type__access_object(type, offset);
	access.variable = symbol;
	access.variable_offset = offset;
	return access;
}

/* Before Linux 6.15, x86-64 linked its per-CPU variables at address 0. */
static struct data_access access_per_cpu(const struct flow_context *context, u64 offset,
					 const char **name)
{
	u64 start;
	const struct variable *variable =
		context->types ? types__find_per_cpu_variable(context->types, offset, &start) :
				 NULL;

	if (!variable)
		return (struct data_access){};
	*name = variable->name;
	return type__access_object(variable->type, offset - start);
}

static struct data_access access_constant(const struct flow_context *context,
					  const struct flow_insn *insn, const struct value *address,
					  const char **name)
{
	bool is_small = (u64)address->offset < MIN_VARIABLE_ADDRESS;

	if (insn->effect.memory.is_per_cpu && !address->is_indexed && address->offset >= 0)
		return access_per_cpu(context, address->offset, name);
	/* In position-independent code, only the pc gives an address that small. */
	if (is_small && address->is_indexed && insn->effect.memory.displacement == address->offset)
		return (struct data_access){};
	return access_global(context, insn, address->offset, name);
}

/* Sets *@offset to the distance of the operand from @location, if the two can be compared. */
static bool get_distance(const struct flow_state *state, const struct location *location,
			 const struct memory_operand *memory, const struct value *address,
			 u64 *offset)
{
	bool is_memory = location->kind == LOCATION_MEMORY && location->reg < NR_GENERAL_REGISTERS;
	const struct value *base = is_memory ? &state->registers[location->reg] : NULL;

	if (location->kind == LOCATION_CFA && address->kind == VALUE_STACK)
		*offset = (u64)address->offset - location->offset;
	else if (base && base->kind == VALUE_STACK && address->kind == VALUE_STACK)
		*offset = (u64)address->offset - base->offset - location->offset;
	else if (base && location->reg == memory->base)
		*offset = (u64)memory->displacement - location->offset;
	else
		return false;
	return true;
}

static struct data_access access_located_variable(const struct flow_state *state,
						  const struct flow_insn *insn,
						  const struct memory_operand *memory,
						  const struct value *address)
{
	struct data_access best = {};

	for (const struct live_variable *at = insn->variables; at; at = at->next) {
		struct data_access access;
		u64 offset;

		if (!get_distance(state, at->location, memory, address, &offset) ||
		    offset >= (at->location->piece_size ?: at->type->size))
			continue;
		access = type__access_object(at->type, offset + at->location->piece_offset);
		if (access.kind && (!best.kind || access.type->size > best.type->size))
			best = access;
	}
	return best;
}

static struct value get_content(const struct data_access *access)
{
	struct member_access member = { access->offset, access->size };
	const struct type *type =
		access->type ? type__resolve_access(access->type, &member, NULL) : NULL;

	if (!type || member.offset || type->size != access->size)
		return unknown;
	return (struct value){ type, 0, VALUE_TYPED };
}

static bool is_canary(const struct memory_operand *memory, const char *name)
{
	if (strstr(name, "__stack_chk_guard"))
		return true;
	return (memory->is_per_thread || memory->is_per_cpu) && memory->base == NO_REGISTER &&
	       memory->displacement == CANARY_OFFSET;
}

struct resolved_operand flow_state__resolve(const struct flow_state *state,
					    const struct flow_context *context,
					    const struct flow_insn *insn,
					    const struct memory_operand *memory)
{
	struct value address = flow_state__compute_address(state, memory), content;
	struct data_access access = access_declared_pointer(state, insn, memory);
	const struct stack_slot *slot = address.kind == VALUE_STACK && !address.is_indexed ?
						flow_state__find_slot(state, address.offset) :
						NULL;
	const char *name = "";

	if (!access.kind)
		access = access_pointee(&address, memory->size);
	if (!access.kind && address.kind == VALUE_CONSTANT && !memory->is_per_thread)
		access = access_constant(context, insn, &address, &name);
	if (is_canary(memory, name))
		return (struct resolved_operand){ { .kind = ACCESS_STACK_CANARY }, unknown };
	if (!access.kind && !access.variable)
		access = access_located_variable(state, insn, memory, &address);
	if (!access.kind && slot && slot->value.kind == VALUE_TYPED && !slot->value.offset)
		access = type__access_object(slot->value.type, 0);
	access.size = memory->size;
	content = get_content(&access);
	if (slot && memory->size == sizeof(u64) &&
	    value__get_rank(&slot->value) >= value__get_rank(&content))
		content = slot->value;
	if (!strcmp(name, "this_cpu_off") || !strcmp(name, "__per_cpu_offset"))
		content = (struct value){ .kind = VALUE_PER_CPU_OFFSET };
	return (struct resolved_operand){ access, content };
}
