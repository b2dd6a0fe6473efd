/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_TOOLS_DIFF_FLAME_H
#define PERFX_TOOLS_DIFF_FLAME_H

#include "tools/diff/diff.h"
#include "util/base/output.h"

/* Draws the first event that was compared, as SVG. @diff must have kept its stacks. */
int diff__draw(const struct diff *diff, struct output *output);

#endif
