/* SPDX-License-Identifier: GPL-2.0-only */
/* Address ranges that may nest or overlap, flattened so that a lookup is one binary search. */
#ifndef PERFX_ELF_SPANS_H
#define PERFX_ELF_SPANS_H

#include "util/base/arena.h"
#include "util/base/vec.h"

struct code_span {
	u64 start, end;
	u64 rank; /* of two spans with one start, the higher rank hides the other */
	void *owner;
};

DEFINE_VEC(span_list, struct code_span);

struct spans {
	size_t nr;
	struct span_edge {
		u64 start;
		void *owner; /* up to the next edge; NULL in a gap */
	} at[];
};

/* Where spans overlap, the one that starts later shows. Frees @list. */
const struct spans *spans__flatten(struct span_list *list, struct arena *arena);
/* The owner of @address, or NULL. */
void *spans__find(const struct spans *spans, u64 address);

#endif
