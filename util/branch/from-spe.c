// SPDX-License-Identifier: GPL-2.0-only
/*
 * SPE samples single branches, taken or not, each as likely as any other. A range needs two ends,
 * and there are two ways to split the execution into ranges so that each has exactly one branch:
 *
 *  - A record may name the target of the last taken branch before it. If it is taken too, the CPU
 *    ran straight from there to here, as between two entries of a branch stack.
 *  - Otherwise the code tells: after any branch, the CPU ran on as far as the next one.
 */
#include "util/branch/collect.h"

#include "util/event/branch-flags.h"

/* Bounds the search in a hostile binary. Compilers' blocks are far shorter. */
#define MAX_BLOCK_LENGTH 4096

/* One record, by the addresses of its process, and where it is counted. */
struct sampled_branch {
	struct collector *collector;
	const struct thread *thread;
	u64 weight;
	u64 pc, target, previous_target;
	bool has_target, has_previous;
	bool is_taken, is_mispredicted;
};

int spe__check_branches(const struct spe *spe)
{
	struct diag *diag = spe->input->diag;

	if (spe->opts->itrace)
		return diag__usage(diag, "--itrace would count an SPE record more than once");
	if (!spe->recorded || spe_event__keeps_all_branches(spe->recorded))
		return 0;
	diag__error(diag, -EINVAL, "the hardware filters of '%s' leave out branches that ran",
		    spe->input->name);
	diag__hint(diag, "record with -e arm_spe/branch_filter=1/ and no other filter");
	return -EINVAL;
}

/* The first branch at or after @address. */
static u64 find_block_end(const struct code *code, u64 address)
{
	struct instruction *insn = code__at(code, address);

	for (int i = 0; insn && i < MAX_BLOCK_LENGTH; i++) {
		struct instruction *next = insn->kind == INSN_PLAIN ? code__next(code, insn) : NULL;

		if (!next || next->address != insn->address + insn->size)
			break;
		insn = next;
	}
	return insn ? insn->address : ADDRESS_UNKNOWN;
}

/* BOLT counts the edges within a range, not its instructions, so it has its own @bolt_start. */
static void add_trace(const struct sampled_branch *branch, const struct target *target,
		      struct trace trace, u64 bolt_start)
{
	bool is_mispredicted = branch->is_mispredicted && trace.from != ADDRESS_UNKNOWN;
	struct trace_counts sums = { branch->weight, is_mispredicted * branch->weight };
	struct trace bolt_trace = { trace.from, bolt_start, trace.end };

	for (enum consumer consumer = 0; consumer < NR_CONSUMERS; consumer++) {
		struct counts *counts = collector__counts(branch->collector, target, consumer);

		if (counts)
			trace_table__add(&counts->traces,
					 consumer == CONSUMER_BOLT ? bolt_trace : trace, sums);
	}
}

static u64 get_address_in(const struct target *target, struct code_location code_location)
{
	return code_location.target == target ? code_location.address : ADDRESS_FOREIGN;
}

/* Adds what the branch from @from to @to tells of @target, which holds one of them. */
static void add_taken(const struct sampled_branch *branch, const struct target *target,
		      struct code_location from, struct code_location to)
{
	struct trace trace = { get_address_in(target, from), get_address_in(target, to),
			       ADDRESS_UNKNOWN };

	if (!branch->has_previous && trace.to != ADDRESS_FOREIGN)
		trace.end = find_block_end(target->code, trace.to);
	add_trace(branch, target, trace, trace.to);
}

static void add_range_before(const struct sampled_branch *branch, struct code_location from)
{
	struct code_location start =
		collector__locate(branch->collector, branch->thread, branch->previous_target);
	struct trace range = { ADDRESS_UNKNOWN, get_address_in(from.target, start), from.address };

	if (range.to != ADDRESS_FOREIGN)
		add_trace(branch, from.target, range, range.to);
}

static void add_not_taken(const struct sampled_branch *branch, struct code_location from)
{
	struct counts *plain = collector__counts(branch->collector, from.target, CONSUMER_PLAIN);
	u64 next = from.address + 4, end = find_block_end(from.target->code, next);

	if (plain)
		*counts__get_not_taken(plain, from.address) += branch->weight;
	if (end != ADDRESS_UNKNOWN)
		add_trace(branch, from.target, (struct trace){ ADDRESS_UNKNOWN, next, end },
			  from.address);
}

static void count_record(const struct sampled_branch *branch, const struct target *target)
{
	for (enum consumer consumer = 0; consumer < NR_CONSUMERS; consumer++) {
		struct counts *counts = collector__counts(branch->collector, target, consumer);

		if (counts)
			counts->samples[SAMPLES_WITH_BRANCHES] += branch->weight;
	}
}

static void add_branch(const struct sampled_branch *branch)
{
	struct code_location from =
		collector__locate(branch->collector, branch->thread, branch->pc);
	struct code_location to = { NULL, ADDRESS_FOREIGN };

	/* A return from the kernel resumes a range that has been counted already. */
	if (branch->is_taken && branch->has_target &&
	    address__is_kernel(branch->pc) == address__is_kernel(branch->target))
		to = collector__locate(branch->collector, branch->thread, branch->target);

	if (to.address != ADDRESS_FOREIGN && to.target != from.target)
		add_taken(branch, to.target, from, to);
	if (from.address == ADDRESS_FOREIGN)
		return;
	count_record(branch, from.target);
	if (branch->is_taken)
		add_taken(branch, from.target, from, to);
	if (branch->is_taken && branch->has_previous)
		add_range_before(branch, from);
	else if (!branch->is_taken && !branch->has_previous)
		add_not_taken(branch, from);
}

bool collector__add_spe(struct collector *collector, const struct thread *thread,
			const struct spe_record *record)
{
	if (record->op != SPE_OP_BRANCH || !spe_record__has_event(record, SPE_RETIRED))
		return false;
	add_branch(&(struct sampled_branch){
		.collector = collector,
		.thread = thread,
		.weight = 1,
		.pc = record->pc,
		.target = record->target,
		.previous_target = record->previous_target,
		.has_target = spe_record__has(record, SPE_TARGET),
		.has_previous = spe_record__has(record, SPE_PREVIOUS_TARGET),
		.is_taken = spe_record__is_taken(record),
		.is_mispredicted = spe_record__has_event(record, SPE_MISPREDICTED),
	});
	return true;
}

/* Some cores flag unconditional branches as not taken. */
static bool is_taken(const struct branch *entry)
{
	u64 may_fall_through = BIT(PERF_BR_UNKNOWN) | BIT(PERF_BR_COND) | BIT(PERF_BR_COND_CALL) |
			       BIT(PERF_BR_COND_RET);

	return !(entry->flags & BRANCH_NOT_TAKEN) || !(may_fall_through & BIT(branch__type(entry)));
}

static bool is_aarch64(struct collector *collector, const struct thread *thread, u64 address)
{
	struct code_location location = collector__locate(collector, thread, address);
	const struct binary *file =
		location.address == ADDRESS_FOREIGN ? NULL : location.target->code->file;

	return file && file->machine == EM_AARCH64;
}

/* The first entry is the sampled branch. A second has no source, and the previous target. */
bool collector__add_spe_stack(struct collector *collector, const struct sample *sample, u64 weight)
{
	const struct branch *entry = sample->branches;
	bool has_second = sample->branch_nr == 2 && !entry[1].from;

	if (sample->branch_nr > 1 && !has_second)
		return false;
	if (!(entry->flags & BRANCH_NOT_TAKEN) &&
	    !is_aarch64(collector, sample->thread, entry->from) &&
	    !is_aarch64(collector, sample->thread, entry->to))
		return false;
	add_branch(&(struct sampled_branch){
		.collector = collector,
		.thread = sample->thread,
		.weight = weight,
		.pc = entry->from,
		.target = entry->to,
		.previous_target = has_second ? entry[1].to : 0,
		.has_target = entry->to,
		.has_previous = has_second && entry[1].to,
		.is_taken = is_taken(entry),
		.is_mispredicted = entry->flags & BRANCH_MISPREDICTED,
	});
	return true;
}
