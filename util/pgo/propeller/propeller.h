/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A Propeller profile. It holds decisions and no counts: for clang, the order of the hot blocks of
 * each function, whose other blocks go to a cold part; for the linker, the order of the functions.
 */
#ifndef PERFX_PGO_PROPELLER_PROPELLER_H
#define PERFX_PGO_PROPELLER_PROPELLER_H

#include "util/base/pool.h"
#include "util/pgo/counters.h"
#include "util/pgo/propeller/address-map.h"
#include "util/pgo/propeller/block-layout.h"

/* A function that ran. */
struct function_layout {
	const struct block_span *blocks;
	struct function_weight weight;
	VEC(u32) block_ids; /* in their new order */
	bool has_cold_part;
	VEC(const char *) names; /* of its symbols */
	const char *unit_name;	 /* its source file, if the compiler needs that to tell it apart */
	const char *problem;	 /* why the compiler cannot be given its layout, or NULL */
};

/* Zero it, and read its map. */
struct propeller_profile {
	struct address_map map;
	VEC(struct function_layout) functions; /* in the order of the map */
	u32 *hot_indexes; /* by function of the map: 1 + the index there, or 0 */
	u32 *order;	  /* of @functions, for the linker */
};

/* @counters must have ranges and no contexts. */
void propeller_profile__lay_out(struct propeller_profile *profile,
				const struct context_counters *counters, struct pool *pool);
/* After that. A kernel's profile serves its modules too, so it names the unit of each function. */
void propeller_profile__name_functions(struct propeller_profile *profile, const struct code *code,
				       bool is_kernel);
/* Why the function that ran at @address is not in the profile, or NULL if it is. */
const char *propeller_profile__find_problem(const struct propeller_profile *profile, u64 address);

/* The file of -fbasic-block-sections=list=, and that of lld's --symbol-ordering-file. */
void propeller_profile__write_clusters(const struct propeller_profile *profile, struct buf *out);
void propeller_profile__write_symbol_order(const struct propeller_profile *profile,
					   struct buf *out);

void propeller_profile__exit(struct propeller_profile *profile);

/* Blocks and functions are known by their indexes in the map. Edges are sorted and distinct. */
struct block_counts {
	u64 *executions;	  /* by block; not 0 for either end of an edge */
	struct block_edges edges; /* between the blocks of one function */
	struct block_edges calls; /* between functions */
};

/* @counter has no context. */
void block_counts__init(struct block_counts *counts, const struct address_map *map,
			const struct code *code, const struct sample_counter *counter);
void block_counts__exit(struct block_counts *counts);

#endif
