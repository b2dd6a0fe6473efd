// SPDX-License-Identifier: GPL-2.0-only
/*
 * DWARF says which register holds a variable, but many pointers are temporaries that it does not
 * list: in a->b->c, the value of a->b. So a forward data-flow analysis follows types through loads,
 * moves, additions, stack slots and calls, over all paths of the function, until nothing changes.
 * Where paths disagree about a register, its type is unknown.
 *
 * Some blocks have no predecessor that the code shows: the cases of a jump table, and in a kernel
 * the targets of static keys and exception fixups. They start with no information, which yields to
 * that of any other path where they join it.
 */
#include "util/datatype/flow.h"

#include "util/base/search.h"
#include "util/datatype/state.h"
#include "util/symbol/dso-lines.h"
#include "util/unwind/cfi.h"

#define MAX_FUNCTION_SIZE (256 * KiB)
/* These two bound the work for corrupt input. A function that exceeds one has no types. */
#define MAX_LIVE_VARIABLES 4'000'000
#define MAX_PASSES	   64

struct flow {
	struct flow_context context;
	VEC(struct flow_insn) insns;
	struct arena arena;
};

/* Returns NULL unless an instruction starts at @address. */
static struct flow_insn *find_insn(const struct flow *flow, u64 address)
{
	struct flow_insn *insn =
		search__floor(flow->insns.at, flow->insns.nr, effect.insn.address, address);

	return insn && insn->effect.insn.address == address ? insn : NULL;
}

static struct flow_insn *find_jump_target(const struct flow *flow, const struct insn *jump)
{
	return jump->is_direct && jump->kind != INSN_CALL ? find_insn(flow, jump->target) : NULL;
}

static bool falls_through(const struct insn *insn)
{
	return insn->kind == INSN_PLAIN || insn->kind == INSN_CONDITIONAL ||
	       insn->kind == INSN_CALL;
}

static void decode(struct flow *flow, u16 machine, const u8 *bytes, u64 size, u64 start)
{
	for (u64 at = 0; at < size; at += vec__last(&flow->insns).effect.insn.size)
		vec__add(&flow->insns)->effect =
			effect__decode(machine, bytes + at, size - at, start + at);
	vec__for_each(insn, &flow->insns) {
		struct flow_insn *target = find_jump_target(flow, &insn->effect.insn);

		if (target)
			target->is_block_start = true;
		insn->is_block_start |=
			insn == flow->insns.at || !falls_through(&insn[-1].effect.insn);
	}
}

static void add_location(struct flow *flow, const struct variable *variable,
			 const struct location *location, size_t *nr_added)
{
	struct flow_insn *insn = flow->insns.at, *end = insn + flow->insns.nr;

	if (location->kind == LOCATION_STATIC || location->kind == LOCATION_CONSTANT)
		return;
	if (location->start)
		insn += search__count_up_to(insn, flow->insns.nr, sizeof(*insn),
					    offsetof(struct flow_insn, effect.insn.address),
					    location->start - 1);
	for (; insn < end && insn->effect.insn.address < location->end; insn++, ++*nr_added) {
		struct live_variable live = { variable->type, location, insn->variables };

		insn->variables = arena__copy(&flow->arena, &live, sizeof(live));
	}
}

/* Each list is in the order of the DWARF, which has outer variables first. */
static bool add_variables(struct flow *flow, const struct typed_function *function)
{
	size_t nr_added = 0;

	for (u32 i = function->nr_variables; i--;) {
		const struct variable *variable = &function->variables[i];

		for (u32 j = 0; j < variable->nr_locations && nr_added < MAX_LIVE_VARIABLES; j++)
			add_location(flow, variable, &variable->locations[j], &nr_added);
	}
	return nr_added < MAX_LIVE_VARIABLES;
}

/* The call frame information says where the frame is, whatever path led to @insn. */
static void locate_frame(const struct flow *flow, const struct flow_insn *insn,
			 struct flow_state *state)
{
	struct cfi_row row;
	const struct rule *rule = &row.rule;

	if (dso__find_cfi_row(flow->context.dso, insn->effect.insn.address, &row) &&
	    !rule->cfa_expression && rule->cfa_register < NR_GENERAL_REGISTERS)
		state->registers[rule->cfa_register] =
			(struct value){ NULL, -(s64)rule->cfa_offset, VALUE_STACK };
}

static void enter_block(struct flow *flow, struct flow_insn *start, const struct flow_state *state)
{
	bool is_new = !start->entry;

	if (is_new)
		start->entry = arena__new(&flow->arena, struct flow_state);
	start->is_pending |= flow_state__merge(start->entry, state) || is_new;
}

/* A block continues past conditional branches. @accesses has an element for each instruction. */
static void run_block(struct flow *flow, struct flow_insn *insn, struct insn_access *accesses)
{
	struct flow_state state = *insn->entry;

	insn->is_pending = false;
	locate_frame(flow, insn, &state);
	do {
		struct flow_insn *target = find_jump_target(flow, &insn->effect.insn);

		accesses[insn - flow->insns.at].access =
			flow_state__step(&state, &flow->context, insn);
		if (target)
			enter_block(flow, target, &state);
		if (!falls_through(&insn->effect.insn) || insn == &vec__last(&flow->insns))
			return;
	} while (!(++insn)->is_block_start);
	enter_block(flow, insn, &state);
}

static bool run_to_fixed_point(struct flow *flow, struct insn_access *accesses)
{
	for (int pass = 0; pass < MAX_PASSES; pass++) {
		bool has_run = false;

		vec__for_each(insn, &flow->insns) {
			has_run |= insn->is_pending;
			if (insn->is_pending)
				run_block(flow, insn, accesses);
		}
		if (!has_run)
			return true;
	}
	return false;
}

static bool analyze(struct flow *flow, struct insn_access *accesses)
{
	struct flow_state state = {};

	for (int reg = 0; reg < NR_GENERAL_REGISTERS; reg++)
		state.registers[reg].kind = VALUE_UNKNOWN;
	enter_block(flow, flow->insns.at, &state);
	if (!run_to_fixed_point(flow, accesses))
		return false;
	vec__for_each(insn, &flow->insns)
		if (insn->is_block_start && !insn->entry)
			enter_block(flow, insn, &(struct flow_state){});
	return run_to_fixed_point(flow, accesses);
}

static void list_accesses(struct flow *flow, u64 start, struct insn_accesses *accesses)
{
	vec__for_each(insn, &flow->insns)
		*vec__add(accesses) = (struct insn_access){
			.offset = insn->effect.insn.address - start,
			.is_fused = !insn->effect.memory.size && !insn->effect.is_stack_operation &&
				    !insn->is_block_start && insn[-1].effect.is_fusible,
		};
	if (!analyze(flow, accesses->at))
		accesses->nr = 0;
}

void function__find_accesses(struct dso *dso, const struct symbol *symbol,
			     struct insn_accesses *accesses)
{
	const struct binary *code = dso__code_file(dso);
	struct flow flow = { { dso } };
	const struct typed_function *function;
	u64 start, size = 0;
	const u8 *bytes;

	if (!code || !effect__can_decode(code->machine) ||
	    !dso__offset_to_address(dso, symbol->start, &start))
		return;
	bytes = binary__bytes_at(code, start, &size);
	size = min(size, symbol->size);
	if (!bytes || !size || size > MAX_FUNCTION_SIZE)
		return;
	flow.context.types = dso__debug_file(dso) ? dso__types(dso) : NULL;
	function = flow.context.types ? types__find_function_at(flow.context.types, start) : NULL;
	decode(&flow, code->machine, bytes, size, start);
	if (!function || add_variables(&flow, function))
		list_accesses(&flow, start, accesses);
	vec__exit(&flow.insns);
	arena__exit(&flow.arena);
}
