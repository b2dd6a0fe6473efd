/* SPDX-License-Identifier: GPL-2.0-only */
/* The control flow of a binary, for reports: its hot branches, loops and straight runs. */
#ifndef PERFX_BRANCH_FLOW_H
#define PERFX_BRANCH_FLOW_H

#include "util/branch/counts.h"

struct flow_row {
	u64 from, to;		  /* a branch's ends, or the first and last instruction of a run */
	struct trace_counts sums; /* a loop's cycles are those of all runs inside it */
	u64 passed;		  /* how often a branch was not taken, or a loop was left */
	u64 instructions;	  /* those that ran in a run or a loop, over all its times */
	u8 kind; /* enum insn_kind, of the instruction that branches; INSN_INVALID if unknown */
};

DEFINE_VEC(flow_rows, struct flow_row);

/* Each is sorted by address. */
struct flow {
	struct flow_rows branches; /* whose source is in the binary */
	struct flow_rows runs;
	struct flow_rows loops; /* from a head to the last jump back to it */
};

void flow__build(struct flow *flow, const struct code *code, const struct counts *counts);
void flow__exit(struct flow *flow);

#endif
