/* SPDX-License-Identifier: GPL-2.0-only */
/* Computes the rule of an address from call frame information. Any thread may call these. */
#ifndef PERFX_UNWIND_CFI_H
#define PERFX_UNWIND_CFI_H

#include "util/symbol/functions.h"
#include "util/unwind/arch.h"

/* A rule, and the storage for its list of saved registers. */
struct cfi_row {
	struct rule rule;
	struct saved_register saved[UNWIND_NR_REGISTERS];
	u64 saved_mask; /* private */
};

/* Returns false if the instructions of @fde are corrupt, or have a form that is not supported. */
bool fde__compute_row(const struct fde *fde, const struct unwind_arch *arch, u64 address,
		      struct cfi_row *row);
/* Likewise for an @address in the code file of @dso, which must have one. */
bool dso__find_cfi_row(struct dso *dso, u64 address, struct cfi_row *row);

#endif
