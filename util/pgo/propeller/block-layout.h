/* SPDX-License-Identifier: GPL-2.0-only */
/* Orders the basic blocks of a function, and orders functions. It knows nothing of binaries. */
#ifndef PERFX_PGO_PROPELLER_BLOCK_LAYOUT_H
#define PERFX_PGO_PROPELLER_BLOCK_LAYOUT_H

#include "util/base/vec.h"

struct block_edge {
	u32 from, to;
	u64 count;
	bool can_fall_through; /* unlike an edge of a jump table */
};

DEFINE_VEC(block_edges, struct block_edge);

/* Blocks are numbered in their present order. Block 0 is the entry. */
struct block_graph {
	VEC(u32) sizes;		  /* in bytes */
	struct block_edges edges; /* sorted by @from; each pair of blocks at most once */
};

/*
 * Fills @order, in which the entry stays first. Neither its score nor the count of its
 * fall-throughs is less than that of the present order.
 */
void block_graph__lay_out(const struct block_graph *graph, u32 *order);

struct function_weight {
	u64 size;	    /* in bytes */
	u64 executed_bytes; /* the size of each block times its count */
};

/* Fills @order with the indexes of the @nr @functions, which are the ends of @calls too. */
void function_order__compute(const struct function_weight *functions, u32 nr,
			     const struct block_edges *calls, u32 *order);

#endif
