// SPDX-License-Identifier: GPL-2.0-only
/*
 * Estimates of ranges, for recordings that have none.
 *
 * Plain samples fall on a basic block in proportion to how often it runs and to how long it is, and
 * skid moves them about inside it. So a block's count is its samples for each instruction, and a
 * direct call is made as often as its block runs.
 *
 * Branch stacks with one entry each count the taken branches, and flow is conserved: an instruction
 * runs as often as the one before it, less the branches that left there, plus those that arrive
 * here. A call is assumed to return.
 */
#include "util/pgo/counters.h"

/* Keeps the fraction that one sample in a long block comes to. */
#define SAMPLE_WEIGHT 16

struct estimate {
	struct context_counters *counters;
	const struct sample_counter *counter;
	const struct code *code;
	const struct hash *addresses;
	bool makes_calls;
	struct hash flows; /* a u64 address: struct branch_flow */
};

struct branch_flow {
	u64 nr_arrivals, nr_departures;
};

static void add_range(struct estimate *estimate, const struct instruction *first,
		      const struct instruction *last, u64 count)
{
	context_counters__add_range(estimate->counters, estimate->counter, first->address,
				    last->address, count);
	estimate->counters->nr_ranges++;
}

static void add_basic_block(struct estimate *estimate, const struct instruction *first,
			    const struct instruction *last, u64 nr_samples)
{
	u64 nr_insns = last - first + 1;
	u64 count = round_up(nr_samples * SAMPLE_WEIGHT, nr_insns) / nr_insns;

	add_range(estimate, first, last, count);
	for (const struct instruction *insn = first; estimate->makes_calls && insn <= last; insn++)
		if ((insn->kind == INSN_CALL || insn->kind == INSN_JUMP) &&
		    code__at(estimate->code, insn->target))
			context_counters__add_branch(estimate->counters, estimate->counter,
						     insn->address, insn->target, count);
}

static void estimate_from_samples(struct estimate *estimate, const struct label *label)
{
	struct hash targets __cleanup(hash__exit) = {};
	const struct instruction *first = NULL;
	u64 nr_samples = 0;

	code__for_each(insn, estimate->code, label->address, label->end - 1)
		if (insn->kind == INSN_CONDITIONAL || insn->kind == INSN_JUMP)
			hash__intern(&targets, &insn->target, sizeof(u64), NULL);
	code__for_each(insn, estimate->code, label->address, label->end - 1) {
		const u64 *samples = hash__find(estimate->addresses, &insn->address, sizeof(u64));

		first = first ?: insn;
		nr_samples += samples ? *samples : 0;
		if (!insn->is_last && (insn->kind == INSN_PLAIN || insn->kind == INSN_CALL) &&
		    !hash__find(&targets, &insn[1].address, sizeof(u64)))
			continue;
		if (nr_samples)
			add_basic_block(estimate, first, insn, nr_samples);
		first = NULL;
		nr_samples = 0;
	}
}

static struct branch_flow *get_flow(struct estimate *estimate, u64 address)
{
	return hash__intern(&estimate->flows, &address, sizeof(address), NULL);
}

static void add_branch(struct estimate *estimate, const struct counted_pair *branch)
{
	const struct instruction *from = code__at(estimate->code, branch->from);

	if (from && from->kind == INSN_CONDITIONAL)
		get_flow(estimate, branch->from)->nr_departures += branch->count;
	if (!code__is_return(estimate->code, branch->from, branch->to))
		get_flow(estimate, branch->to)->nr_arrivals += branch->count;
}

static void infer_from_branches(struct estimate *estimate, const struct label *label)
{
	bool is_range_open = false;
	u64 count = 0;

	code__for_each(insn, estimate->code, label->address, label->end - 1) {
		const struct branch_flow *flow =
			hash__find(&estimate->flows, &insn->address, sizeof(u64));

		count += flow ? flow->nr_arrivals : 0;
		if (count && (!is_range_open || flow))
			add_range(estimate, insn, insn, count);
		else if (count)
			vec__last(&estimate->counters->pairs).to = insn->address;
		if (insn->kind == INSN_CONDITIONAL)
			count -= flow ? min(flow->nr_departures, count) : 0;
		else if (insn->kind != INSN_PLAIN && insn->kind != INSN_CALL)
			count = 0;
		is_range_open = count && insn->kind == INSN_PLAIN;
	}
}

void context_counters__estimate(struct context_counters *counters, const struct hash *addresses)
{
	struct estimate estimate = { counters,
				     context_counters__get(counters, (struct context){}),
				     counters->program->code,
				     addresses,
				     !counters->pairs.nr,
				     HASH_OF(struct branch_flow) };
	const struct hash *hits = hash__nr(addresses) ? addresses : &estimate.flows;
	struct hash done __cleanup(hash__exit) = {};
	const void *hit;

	if (!hash__nr(addresses) && !counters->nr_impossible_ranges)
		vec__for_each(branch, &counters->pairs)
			add_branch(&estimate, branch);
	hash__for_each(hit, hits) {
		const struct label *label =
			code__label(estimate.code, *(const u64 *)hash__key(hits, hit));
		bool is_new;

		hash__intern(&done, &label, sizeof(label), &is_new);
		if (label && is_new)
			(hits == addresses ? estimate_from_samples : infer_from_branches)(&estimate,
											  label);
	}
	counters->is_estimate = counters->nr_ranges;
	context_counters__sort_and_merge(counters);
	hash__exit(&estimate.flows);
}
