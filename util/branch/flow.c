// SPDX-License-Identifier: GPL-2.0-only
#include "util/branch/flow.h"

#include "util/base/search.h"

#define MAX_UNDECODED_RUN 4096 /* bytes */

static int compare_rows(const void *left, const void *right)
{
	const struct flow_row *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(a->to, b->to);
}

static void merge_equal_rows(struct flow_rows *rows)
{
	size_t nr = 0;

	vec__sort(rows, compare_rows);
	vec__for_each(row, rows) {
		if (nr && !compare_rows(&rows->at[nr - 1], row))
			trace_counts__add(&rows->at[nr - 1].sums, &row->sums);
		else
			rows->at[nr++] = *row;
	}
	rows->nr = nr;
}

/* A stub, or any code of a binary that we have no file of: the recording is taken at its word. */
static bool is_undecoded(const struct code *code, u64 address)
{
	return address < ADDRESS_UNKNOWN && !code__label(code, address);
}

static void add_trace(struct flow *flow, const struct code *code, const struct trace *trace,
		      const struct trace_counts *sums)
{
	struct instruction *from = code__at(code, trace->from), *to = code__at(code, trace->to);
	struct instruction *end = code__at(code, trace->end);

	if (from || is_undecoded(code, trace->from))
		vec__push(&flow->branches,
			  (struct flow_row){ trace->from, trace->to, *sums,
					     .kind = from ? from->kind : INSN_INVALID });
	if (to && end ? code__falls_through(code, to, end) :
			is_undecoded(code, trace->to) && trace->end - trace->to < MAX_UNDECODED_RUN)
		vec__push(&flow->runs, (struct flow_row){ trace->to, trace->end, *sums });
}

static struct flow_row *first_from(const struct flow_rows *rows, u64 address)
{
	return rows->at +
	       (address ? search__count_up_to(rows->at, rows->nr, sizeof(*rows->at),
					      offsetof(struct flow_row, from), address - 1) :
			  0);
}

/* Declares @row, each of @rows that starts from @first up to and including @last. */
#define for_each_row_in(row, rows, first, last)                                  \
	for (struct flow_row *row = (rows)->nr ? first_from(rows, first) : NULL; \
	     row && row < (rows)->at + (rows)->nr && row->from <= (last); row++)

/* A run passes every branch in it but the last. */
static void walk_run(struct flow *flow, const struct code *code, struct flow_row *run)
{
	code__for_each(insn, code, run->from, run->to)
		run->instructions += run->sums.times;
	for_each_row_in(branch, &flow->branches, run->from, run->to)
		branch->passed += branch->from < run->to ? run->sums.times : 0;
}

static bool closes_loop(const struct code *code, const struct flow_row *branch)
{
	return (branch->kind == INSN_CONDITIONAL || branch->kind == INSN_JUMP) &&
	       branch->to <= branch->from &&
	       code__symbol(code, branch->to) == code__symbol(code, branch->from);
}

static void find_loops(struct flow *flow, const struct code *code)
{
	struct flow_rows *loops = &flow->loops;
	size_t nr = 0;

	vec__for_each(branch, &flow->branches)
		if (closes_loop(code, branch))
			vec__push(loops, (struct flow_row){ branch->to, branch->from,
							    .sums.times = branch->sums.times });
	vec__sort(loops, compare_rows);
	vec__for_each(loop, loops) {
		if (nr && loops->at[nr - 1].from == loop->from)
			loop->sums.times += loops->at[--nr].sums.times;
		loops->at[nr++] = *loop;
	}
	loops->nr = nr;
}

static void add_run_to_loop(const struct code *code, struct flow_row *loop,
			    const struct flow_row *run)
{
	code__for_each(insn, code, max(run->from, loop->from), min(run->to, loop->to))
		loop->instructions += run->sums.times;
	if (run->to > loop->to) {
		loop->passed += run->sums.times;
	} else if (run->from >= loop->from) {
		loop->sums.cycles += run->sums.cycles;
		loop->sums.timed += run->sums.timed;
	}
}

static void measure_loop(struct flow *flow, const struct code *code, struct flow_row *loop)
{
	for_each_row_in(run, &flow->runs, code__symbol(code, loop->from)->address, loop->to)
		if (run->to >= loop->from)
			add_run_to_loop(code, loop, run);
	for_each_row_in(branch, &flow->branches, loop->from, loop->to) {
		loop->sums.mispredicted += branch->sums.mispredicted;
		if (branch->kind != INSN_CALL && (branch->to < loop->from || branch->to > loop->to))
			loop->passed += branch->sums.times;
	}
}

void flow__build(struct flow *flow, const struct code *code, const struct counts *counts)
{
	*flow = (struct flow){};
	trace_table__for_each(entry, &counts->traces)
		add_trace(flow, code, &entry->trace, &entry->sums);
	merge_equal_rows(&flow->branches);
	merge_equal_rows(&flow->runs);
	vec__for_each(run, &flow->runs)
		walk_run(flow, code, run);
	vec__for_each(branch, &flow->branches) {
		const u64 *times = hash__find(&counts->not_taken, &branch->from, sizeof(u64));

		branch->passed += times ? *times : 0;
	}
	find_loops(flow, code);
	vec__for_each(loop, &flow->loops)
		measure_loop(flow, code, loop);
}

void flow__exit(struct flow *flow)
{
	vec__exit(&flow->branches);
	vec__exit(&flow->runs);
	vec__exit(&flow->loops);
}
