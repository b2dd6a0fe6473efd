/* SPDX-License-Identifier: GPL-2.0-only */
/* The data-flow analysis of one function, for access.c. */
#ifndef PERFX_DATATYPE_FLOW_H
#define PERFX_DATATYPE_FLOW_H

#include "util/datatype/access.h"

struct insn_access {
	u64 offset; /* of the instruction, in its function */
	struct data_access access;
	bool is_fused; /* with the instruction before it */
};

DEFINE_VEC(insn_accesses, struct insn_access);

/* Adds an element for each instruction of @symbol. It adds none without the code. */
void function__find_accesses(struct dso *dso, const struct symbol *symbol,
			     struct insn_accesses *accesses);

#endif
