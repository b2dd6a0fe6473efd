// SPDX-License-Identifier: GPL-2.0-only
#include "util/datatype/state.h"

static const struct value unknown = { .kind = VALUE_UNKNOWN };

static bool is_null(const struct value *value)
{
	return value->kind == VALUE_CONSTANT && !value->offset && !value->is_indexed;
}

/* Each compilation unit and BTF have their own copy of a type. */
static bool have_same_type(const struct value *a, const struct value *b)
{
	return a->type == b->type ||
	       (a->type && b->type && !strchr(a->type->name, '{') &&
		!strcmp(type__strip_typedefs(a->type)->name, type__strip_typedefs(b->type)->name));
}

static bool are_equal(const struct value *a, const struct value *b)
{
	return a->kind == b->kind && a->offset == b->offset && have_same_type(a, b);
}

/* A register keeps its value only if every path agrees. A null pointer agrees with any type. */
static struct value merge_values(struct value a, struct value b)
{
	if (b.kind == VALUE_UNREACHED || (is_null(&b) && a.kind == VALUE_TYPED))
		return a;
	if (a.kind == VALUE_UNREACHED || (is_null(&a) && b.kind == VALUE_TYPED))
		return b;
	a.is_indexed |= b.is_indexed;
	return are_equal(&a, &b) ? a : unknown;
}

static bool merge_into(struct value *value, struct value other)
{
	struct value old = *value;

	*value = merge_values(old, other);
	return value->kind != old.kind || value->is_indexed != old.is_indexed;
}

struct stack_slot *flow_state__find_slot(const struct flow_state *state, s64 offset)
{
	for (u32 i = 0; i < state->nr_slots; i++)
		if (state->slots[i].offset == offset)
			return (struct stack_slot *)&state->slots[i];
	return NULL;
}

/* A slot that only one path has written is not read on the other, so it is kept. */
bool flow_state__merge(struct flow_state *state, const struct flow_state *other)
{
	bool has_changed = false;

	for (int reg = 0; reg < NR_GENERAL_REGISTERS; reg++)
		has_changed |= merge_into(&state->registers[reg], other->registers[reg]);
	for (u32 i = 0; i < other->nr_slots; i++) {
		struct stack_slot *slot = flow_state__find_slot(state, other->slots[i].offset);

		if (slot) {
			has_changed |= merge_into(&slot->value, other->slots[i].value);
		} else if (state->nr_slots < MAX_STACK_SLOTS) {
			state->slots[state->nr_slots++] = other->slots[i];
			has_changed = true;
		}
	}
	return has_changed;
}

static void store(struct flow_state *state, const struct memory_operand *memory, struct value value)
{
	struct value address = flow_state__compute_address(state, memory);
	struct stack_slot *slot;

	if (address.kind != VALUE_STACK || address.is_indexed)
		return;
	if (memory->size != sizeof(u64) &&
	    (value.kind != VALUE_TYPED || value.type->size != memory->size))
		value = unknown;
	slot = flow_state__find_slot(state, address.offset);
	if (!slot && state->nr_slots < MAX_STACK_SLOTS)
		slot = &state->slots[state->nr_slots++];
	if (slot)
		*slot = (struct stack_slot){ address.offset, value };
}

/* DWARF is the authority, unless the analysis knows a struct where it has only a void *. */
static void apply_variables(struct flow_state *state, const struct flow_insn *insn)
{
	u32 declared = 0;

	for (const struct live_variable *at = insn->variables; at; at = at->next) {
		u16 reg = at->location->reg;
		struct value value, *current;
		u64 rank, current_rank;

		if (at->location->kind != LOCATION_REGISTER || reg >= NR_GENERAL_REGISTERS)
			continue;
		current = &state->registers[reg];
		value = live_variable__get_value(at);
		rank = value__get_rank(&value);
		current_rank = value__get_rank(current);
		if (current->kind == VALUE_STACK ||
		    (current->kind > VALUE_TYPED && rank < MIN_STRUCT_RANK))
			continue;
		if (rank > current_rank || (rank >= MIN_STRUCT_RANK && !(declared & BIT(reg)))) {
			*current = value;
			declared |= BIT(reg);
		}
	}
}

/* A step by whole objects leaves a pointer at the same offset, in another element. */
static struct value add_immediate(struct value value, s64 immediate)
{
	bool is_pointer = value.kind == VALUE_TYPED && value.type->kind == TYPE_POINTER;
	s64 size = is_pointer ? (s64)type__get_target(value.type)->size : 0;

	if (!immediate || (size > 0 && (immediate == size || immediate == -size)))
		return value;
	return value__add(value, (struct value){ NULL, immediate, VALUE_CONSTANT });
}

static struct value get_return_value(const struct flow_context *context, const struct insn *call)
{
	struct buf name __cleanup(buf__exit) = {};
	const struct symbol *symbol;
	const struct type *type;
	u64 offset;

	if (!context->types || !call->is_direct ||
	    !dso__address_to_offset(context->dso, call->target, &offset))
		return unknown;
	symbol = dso__find_symbol(context->dso, offset);
	if (!symbol || symbol->start != offset)
		return unknown;
	/* Without a suffix such as ".isra.0" or "@plt". */
	buf__add(&name, symbol->mangled, strcspn(symbol->mangled, ".@"));
	type = types__find_return_type_from(context->types, call->address, buf__text(&name),
					    call->target);
	return type && type->size ? (struct value){ type, 0, VALUE_TYPED } : unknown;
}

/* What @effect writes to its target. @content is what its memory operand holds. */
static struct value compute_result(const struct flow_state *state, const struct effect *effect,
				   struct value content)
{
	struct value source = flow_state__get_register(state, effect->source);
	struct value second = flow_state__get_register(state, effect->second_source);

	switch (effect->kind) {
	case EFFECT_CONSTANT:
		return (struct value){ NULL, effect->immediate, VALUE_CONSTANT };
	case EFFECT_MOVE:
		return add_immediate(source, effect->immediate);
	case EFFECT_SELECT:
		return merge_values(effect->memory.size ? content : source, second);
	case EFFECT_ADD:
		return value__add(source, second);
	case EFFECT_ADD_MEMORY:
		return value__add(source, content);
	case EFFECT_ADDRESS:
		return flow_state__compute_address(state, &effect->memory);
	case EFFECT_LOAD:
		return content;
	default:
		return unknown;
	}
}

static void set_register(struct flow_state *state, u8 reg, struct value value)
{
	if (reg != NO_REGISTER)
		state->registers[reg] = value;
}

struct data_access flow_state__step(struct flow_state *state, const struct flow_context *context,
				    const struct flow_insn *insn)
{
	const struct effect *effect = &insn->effect;
	struct resolved_operand first = { .content = unknown }, second = first;
	struct memory_operand next_word = effect->memory;
	struct value result;

	apply_variables(state, insn);
	next_word.displacement = (s64)((u64)next_word.displacement + next_word.size);
	if (effect->memory.size)
		first = flow_state__resolve(state, context, insn, &effect->memory);
	if (effect->second_target != NO_REGISTER)
		second = flow_state__resolve(state, context, insn, &next_word);
	result = compute_result(state, effect, first.content);
	if (effect->kind == EFFECT_STORE)
		store(state, &effect->memory, flow_state__get_register(state, effect->source));
	if (effect->kind == EFFECT_STORE && effect->second_source != NO_REGISTER)
		store(state, &next_word, state->registers[effect->second_source]);
	if (effect->stepped != NO_REGISTER)
		state->registers[effect->stepped] =
			add_immediate(state->registers[effect->stepped], effect->step);
	for (u32 rest = effect->clobbers; rest; rest &= rest - 1)
		state->registers[__builtin_ctz(rest)] = unknown;
	if (effect->kind != EFFECT_OTHER && effect->kind != EFFECT_STORE)
		set_register(state, effect->target, result);
	set_register(state, effect->second_target, second.content);
	if (effect->insn.kind == INSN_CALL)
		set_register(state, RETURN_REGISTER, get_return_value(context, &effect->insn));
	return effect->is_stack_operation ? (struct data_access){ .kind = ACCESS_STACK_OPERATION } :
					    first.access;
}
