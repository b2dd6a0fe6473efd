/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_TOOLS_DIFF_PAGE_H
#define PERFX_TOOLS_DIFF_PAGE_H

#include "tools/diff/diff.h"
#include "util/base/output.h"

/* Writes every event that was compared, as HTML. @diff must have kept its stacks. */
int diff__write_page(const struct diff *diff, struct output *output);

#endif
