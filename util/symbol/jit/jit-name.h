/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a JIT's function names that do not identify the function. */
#ifndef PERFX_SYMBOL_JIT_JIT_NAME_H
#define PERFX_SYMBOL_JIT_JIT_NAME_H

#include "util/symbol/dso.h"

/* Whether a JIT named the code of @dso, which may be NULL. */
bool dso__has_jit_names(const struct dso *dso);

/* Appends @name without line numbers, columns and addresses, which differ between two runs. */
void jit_name__remove_positions(const char *name, struct buf *out);

/* Returns @name as a row shows it, which may be in the empty @scratch. */
const char *dso__merge_jit_tiers(const struct dso *dso, const char *name, struct buf *scratch);

#endif
