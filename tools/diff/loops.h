/* SPDX-License-Identifier: GPL-2.0-only */
/* The loops of a function, as its backward branches show them. */
#ifndef PERFX_TOOLS_DIFF_LOOPS_H
#define PERFX_TOOLS_DIFF_LOOPS_H

#include "util/symbol/dso.h"

/* In the dso's offsets, which have the alignment of the addresses. */
struct code_loop {
	u64 start, end;
};

DEFINE_VEC(code_loops, struct code_loop);

/* Adds the loops of @function in the order of their ends. It adds none without the code. */
void code_loops__find(struct code_loops *loops, struct dso *dso, const struct symbol *function);
/* The index of the innermost loop that contains @offset, or -1. */
int code_loops__find_innermost(const struct code_loops *loops, u64 offset);

#endif
