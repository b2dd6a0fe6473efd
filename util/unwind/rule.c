// SPDX-License-Identifier: GPL-2.0-only
#include "util/unwind/rule.h"

#include "util/base/cursor.h"
#include "util/event/stack-usage.h"
#include "util/unwind/arch.h"

enum unwind_end unwind_state__register(const struct unwind_state *state, u64 number, u64 *value)
{
	if (number >= UNWIND_NR_REGISTERS || !(state->known & BIT(number)))
		return UNWIND_BAD_FRAME;
	*value = state->registers[number];
	return UNWIND_OK;
}

static inline enum unwind_end read_stack(const struct unwind_state *state, u64 address, u64 *value)
{
	u64 offset = address - state->stack_address;

	if (address < state->stack_address)
		return UNWIND_BAD_FRAME;
	if (state->stack_size < sizeof(u64) || offset > state->stack_size - sizeof(u64))
		return UNWIND_SHORT_COPY;
	if (unlikely(state->usage)) {
		stack_usage__mark(state->usage, offset);
		stack_usage__mark(state->usage, offset + sizeof(u64) - 1);
	}
	*value = load_u64(state->stack + offset, state->swap);
	return UNWIND_OK;
}

enum unwind_end unwind_state__read(const struct unwind_state *state, u64 address, u64 *value)
{
	return read_stack(state, address, value);
}

/* With no stack pointer, a frame is located by its frame pointer, which points at the saved one. */
static enum unwind_end cfa_from_frame_pointer(const struct rule *rule,
					      const struct unwind_arch *arch,
					      const struct unwind_state *state, u64 *cfa)
{
	for (u8 i = 0; i < rule->nr_saved; i++) {
		const struct saved_register *saved = &rule->saved[i];

		if (saved->number == arch->fp && saved->kind == SAVED_IN_MEMORY &&
		    !saved->expression) {
			*cfa = state->registers[arch->fp] - saved->offset;
			return UNWIND_OK;
		}
	}
	return UNWIND_NO_RULES;
}

static enum unwind_end find_cfa(const struct rule *rule, const struct unwind_arch *arch,
				const struct unwind_state *state, u64 *cfa)
{
	if (unlikely(rule->cfa_expression))
		return expression__evaluate(rule->cfa_expression, state, NULL, cfa);
	if (likely(!unwind_state__register(state, rule->cfa_register, cfa))) {
		*cfa += rule->cfa_offset;
		return UNWIND_OK;
	}
	if (rule->cfa_register == arch->sp)
		return cfa_from_frame_pointer(rule, arch, state, cfa);
	return UNWIND_BAD_FRAME;
}

static enum unwind_end restore(const struct saved_register *saved, const struct unwind_state *state,
			       u64 cfa, u64 *value)
{
	u64 result = cfa + saved->offset;
	enum unwind_end end = UNWIND_OK;

	if (unlikely(saved->kind == SAVED_IN_REGISTER))
		return unwind_state__register(state, saved->offset, value);
	if (unlikely(saved->expression))
		end = expression__evaluate(saved->expression, state, &cfa, &result);
	*value = result;
	if (likely(!end && saved->kind == SAVED_IN_MEMORY))
		end = read_stack(state, result, value);

	/* An epilogue's rules still list the slots that it has popped, which lie below the copy. */
	return end == UNWIND_BAD_FRAME ? unwind_state__register(state, saved->number, value) : end;
}

enum unwind_end rule__step(const struct rule *rule, const struct unwind_arch *arch,
			   struct unwind_state *state)
{
	u64 values[UNWIND_NR_REGISTERS], cfa = 0, pc, known;
	enum unwind_end end = find_cfa(rule, arch, state, &cfa);

	if (end)
		return end;
	known = rule->loses_sp ? state->known & ~BIT(arch->sp) : state->known | BIT(arch->sp);
	for (u8 i = 0; i < rule->nr_saved; i++) {
		u8 number = rule->saved[i].number;

		values[i] = 0;
		end = restore(&rule->saved[i], state, cfa, &values[i]);
		if (end && number == rule->return_register)
			return end;
		known = end ? known & ~BIT(number) : known | BIT(number);
	}

	state->registers[arch->sp] = cfa;
	for (u8 i = 0; i < rule->nr_saved; i++)
		state->registers[rule->saved[i].number] = values[i];
	state->known = known;
	end = unwind_state__register(state, rule->return_register, &pc);
	if (end)
		return end;
	/* The call overwrote the caller's own link register. */
	state->known = (known & ~BIT(rule->return_register)) | BIT(arch->pc);
	state->registers[arch->pc] = pc;
	return UNWIND_OK;
}
