// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel walks frame pointers. While a leaf function has no frame of its own, the frame pointer
 * is still its parent's, so the first return address of the chain lies in the grandparent:
 *
 *	true stack:  leaf <- parent <- grandparent
 *	recorded:    leaf <----------- grandparent
 *
 * The instruction before that return address is the call of the parent. If its target is known,
 * that is the missing function, unless the target has since jumped to another one (a tail call). So
 * the candidates are the target and all that it reaches by jumps. If the leaf is one of them,
 * nothing is missing. Otherwise the parent is the only candidate that makes calls, or the only one
 * that can call the leaf. In any other case the chain stays as it was recorded.
 */
#include "util/unwind/repair.h"

#include "util/arch/insn.h"
#include "util/symbol/functions.h"
#include "util/unwind/cfi.h"

/* Limits on the code that is decoded for one call target. Past them nothing is restored. */
#define MAX_CANDIDATES 16
#define MAX_CODE_SIZE  (256 * KiB)

struct call_site {
	u64 target; /* 0 if the call is indirect */
	u64 return_address;
	u32 candidate_index;
};

/* The code that a call of one address can run before the callee makes a call itself. */
struct callee {
	VEC(struct code_range) candidates;
	VEC(struct call_site) calls;
	u64 code_size;
	bool jumps_to_plt;	 /* a tail call leads to another binary */
	bool has_unknown_target; /* of a tail call */
};

/* The call before a return address. */
struct return_site {
	struct call_target target;
	struct code_range offsets; /* of the function at @target.address, in the caller's dso */
};

struct repair_result {
	u64 offset;
	bool is_known, is_found, is_return;
	bool is_in_leaf_dso; /* otherwise in the dso of the frame after the leaf */
};

static bool is_in_range(struct code_range range, u64 address)
{
	return address - range.start < range.size;
}

/* Returns an empty range if no function is known. An FDE spares waiting for the symbols. */
static struct code_range find_function(struct dso *dso, u64 address)
{
	const struct symbol *symbol;
	struct fde fde;
	u64 offset;

	if (!binary__find_plt(dso__code_file(dso), address) && dso__find_fde(dso, address, &fde))
		return fde.range;
	symbol = dso__address_to_offset(dso, address, &offset) ? dso__find_symbol(dso, offset) :
								 NULL;
	return symbol ? (struct code_range){ address - (offset - symbol->start), symbol->size } :
			(struct code_range){};
}

/* A jump table is used inside a frame, but a tail call is made after the frame is removed. */
static bool is_inside_frame(struct dso *dso, u64 address)
{
	const struct unwind_arch *arch = unwind_arch__find(dso__code_file(dso)->machine);
	const struct go_table *go_table = dso__get_go_table(dso);
	struct cfi_row row;

	if (go_table && go_table__find_frame_size(go_table, address) > 0)
		return true;
	return dso__find_cfi_row(dso, address, &row) &&
	       (row.rule.cfa_expression || row.rule.cfa_register != arch->sp ||
		row.rule.cfa_offset > (arch->link ? 0 : (s32)sizeof(u64)));
}

static bool has_candidate_at(const struct callee *callee, u64 address)
{
	vec__for_each(candidate, &callee->candidates)
		if (is_in_range(*candidate, address))
			return true;
	return false;
}

static void add_candidate(struct callee *callee, struct dso *dso, u64 address)
{
	struct code_range range;

	if (callee->has_unknown_target || has_candidate_at(callee, address))
		return;
	if (binary__find_plt(dso__code_file(dso), address)) {
		callee->jumps_to_plt = true;
		return;
	}
	range = find_function(dso, address);
	callee->code_size += min(range.size, MAX_CODE_SIZE + 1);
	if (!range.size || callee->candidates.nr == MAX_CANDIDATES ||
	    callee->code_size > MAX_CODE_SIZE)
		callee->has_unknown_target = true;
	else
		vec__push(&callee->candidates, range);
}

static void decode_candidate(struct callee *callee, struct dso *dso, u32 index)
{
	const struct binary *binary = dso__code_file(dso);
	struct code_range range = callee->candidates.at[index];
	u64 size = 0;
	const u8 *bytes = binary__bytes_at(binary, range.start, &size);

	callee->has_unknown_target |= size < range.size;
	for (u64 offset = 0; offset < range.size && !callee->has_unknown_target;) {
		struct insn insn = insn__decode(binary->machine, bytes + offset,
						range.size - offset, range.start + offset);

		offset += insn.size;
		/* A call into the function's own body is a retpoline, which jumps by returning. */
		if (insn.kind == INSN_INVALID ||
		    (insn.kind == INSN_CALL && insn.target != range.start &&
		     is_in_range(range, insn.target)))
			callee->has_unknown_target = true;
		else if (insn.kind == INSN_CALL)
			vec__push(&callee->calls,
				  (struct call_site){ insn.target, range.start + offset, index });
		else if (insn.is_direct)
			add_candidate(callee, dso, insn.target);
		else if (insn.kind == INSN_INDIRECT_JUMP)
			callee->has_unknown_target = !is_inside_frame(dso, insn.address);
	}
}

static const struct callee *get_callee(struct stack_repair *repair, struct dso *dso, u64 address)
{
	u64 key[] = { (uintptr_t)dso, address };
	bool is_new;
	struct callee *callee = hash__intern(&repair->callees, key, sizeof(key), &is_new);

	if (is_new) {
		add_candidate(callee, dso, address);
		for (u32 i = 0; i < callee->candidates.nr; i++)
			decode_candidate(callee, dso, i);
	}
	return callee;
}

/* The calls of a callee that have some property. */
struct call_set {
	const struct call_site *first;
	u32 nr;
	bool spans_candidates;
};

static void add_call(struct call_set *set, const struct call_site *call)
{
	set->first = set->first ?: call;
	set->spans_candidates |= set->first->candidate_index != call->candidate_index;
	set->nr++;
}

/*
 * Returns the calls, all of one candidate, of which one leads to the leaf; or none. @leaf_start is
 * 0 if the leaf is in another binary.
 */
static struct call_set select_calls(const struct callee *callee, u64 leaf_start, bool needs_direct)
{
	struct call_set all = {}, direct = {}, possible = {};

	vec__for_each(call, &callee->calls) {
		add_call(&all, call);
		if (call->target && call->target == leaf_start)
			add_call(&direct, call);
		if (!call->target || call->target == leaf_start)
			add_call(&possible, call);
	}
	if (direct.nr && !possible.spans_candidates)
		return possible;
	return needs_direct || callee->jumps_to_plt || all.spans_candidates ? (struct call_set){} :
									      all;
}

static bool get_site_address(const struct site *site, u64 *address)
{
	return site->dso && (site->dso->kind == DSO_FILE || site->dso->kind == DSO_VDSO) &&
	       dso__code_file(site->dso) &&
	       dso__offset_to_address(site->dso, site->offset, address);
}

/* Whether @callee can reach the function @leaf by jumps alone, or that is unknown. */
static bool may_jump_to(const struct callee *callee, struct dso *dso, struct code_range leaf)
{
	if (callee->has_unknown_target)
		return true;
	return leaf.size &&
	       (has_candidate_at(callee, leaf.start) ||
		(callee->jumps_to_plt && binary__find_plt(dso__code_file(dso), leaf.start)));
}

/*
 * Finds the parent among the functions of @dso that a call of @target runs. @leaf is the leaf's
 * function if that is in @dso, and is otherwise empty.
 */
static struct repair_result find_parent(struct stack_repair *repair, struct dso *dso, u64 target,
					struct code_range leaf, bool is_imported)
{
	struct repair_result result = { .is_in_leaf_dso = is_imported };
	const struct callee *callee;
	struct call_set calls;
	u64 address;

	if (!target || is_in_range(leaf, target))
		return result;
	callee = get_callee(repair, dso, target);
	if (may_jump_to(callee, dso, leaf))
		return result;
	/* Another library may define an imported name too. */
	calls = select_calls(callee, leaf.start, is_imported);
	if (!calls.nr)
		return result;
	result.is_return = calls.nr == 1;
	address = result.is_return ? calls.first->return_address - 1 :
				     callee->candidates.at[calls.first->candidate_index].start;
	result.is_found = dso__address_to_offset(dso, address, &result.offset);
	return result;
}

static struct repair_result find_result(struct stack_repair *repair, const struct site *leaf,
					struct dso *caller_dso, struct call_target target)
{
	struct dso *dso = target.name ? leaf->dso : caller_dso;
	struct code_range leaf_range = {};
	u64 address;

	if (dso == leaf->dso && get_site_address(leaf, &address))
		leaf_range = find_function(dso, address);
	if (dso == leaf->dso && !leaf_range.size)
		return (struct repair_result){};
	address = target.name ? call_target__find_export(target, dso__code_file(dso)) :
				target.address;
	return find_parent(repair, dso, address, leaf_range, target.name);
}

static const struct return_site *decode_return_site(struct stack_repair *repair,
						    const struct site *site)
{
	static const struct return_site unknown;
	struct return_site result = {};
	u64 address;

	if (get_site_address(site, &address))
		result.target = call_targets__find(&repair->targets, site->dso, address + 1);
	if (!result.target.name) {
		address = result.target.address;
		result.offsets =
			address ? find_function(site->dso, address) : (struct code_range){};
		/* Bytes that only resemble a call are unlikely to give the start of a function. */
		if (!result.offsets.size || result.offsets.start != address ||
		    !dso__address_to_offset(site->dso, address, &result.offsets.start))
			return &unknown;
	}
	return arena__copy(&repair->arena, &result, sizeof(result));
}

static const struct return_site *get_return_site(struct stack_repair *repair,
						 const struct site *site)
{
	if (!repair->return_sites.nr)
		*repair = (struct stack_repair){ .results = HASH_OF(struct repair_result),
						 .callees = HASH_OF(struct callee),
						 .targets = CALL_TARGETS_INIT };
	vec__extend(&repair->return_sites, site->id + 1);
	if (!repair->return_sites.at[site->id])
		repair->return_sites.at[site->id] = decode_return_site(repair, site);
	return repair->return_sites.at[site->id];
}

bool stack_repair__find_caller(struct stack_repair *repair, const struct frame *leaf,
			       const struct frame *next, struct restored_caller *caller)
{
	const struct return_site *call;
	struct repair_result *result;
	u64 key;

	if (!leaf->map || !next->map || !(next->flags & FRAME_RETURN))
		return false;
	/* Usually the call is indirect or its target is the leaf. */
	call = get_return_site(repair, next->site);
	if (!call->target.name &&
	    (!call->target.address || (leaf->site->dso == next->site->dso &&
				       is_in_range(call->offsets, leaf->site->offset))))
		return false;
	key = (u64)leaf->site->id << 32 | next->site->id;
	result = hash__intern_words(&repair->results, hash__mix(0, key), &key, sizeof(key));
	if (!result->is_known) {
		*result = find_result(repair, leaf->site, next->site->dso, call->target);
		result->is_known = true;
	}
	if (!result->is_found)
		return false;
	caller->map = result->is_in_leaf_dso ? leaf->map : next->map;
	caller->address = caller->map->bias + result->offset + result->is_return;
	caller->is_return = result->is_return;
	return true;
}

void stack_repair__exit(struct stack_repair *repair)
{
	struct callee *callee;

	hash__for_each(callee, &repair->callees) {
		vec__exit(&callee->candidates);
		vec__exit(&callee->calls);
	}
	vec__exit(&repair->return_sites);
	arena__exit(&repair->arena);
	hash__exit(&repair->results);
	hash__exit(&repair->callees);
	call_targets__exit(&repair->targets);
}
