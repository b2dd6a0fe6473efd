/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the ELF files of a dso. */
#ifndef PERFX_SYMBOL_SEARCH_LOCATE_H
#define PERFX_SYMBOL_SEARCH_LOCATE_H

#include "util/symbol/dso-state.h"

/* Sets the code and the placements of a program, a library or the vdso. */
void locate__code(struct dso_state *dso);
/* After that, or the like for a kernel: sets the debug file. */
void locate__debug(struct dso_state *dso);

#endif
