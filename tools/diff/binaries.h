/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides which binaries of the two sides are the same, so that functions of one name in different
 * binaries do not cancel out. A binary is matched by its name, else by its name without a version.
 * All that have no match count as one binary, which was renamed.
 */
#ifndef PERFX_TOOLS_DIFF_BINARIES_H
#define PERFX_TOOLS_DIFF_BINARIES_H

#include "tools/diff/noise.h"
#include "util/base/buf.h"
#include "util/base/hash.h"

struct diff_binaries {
	struct hash sides; /* a name, with or without its version, to a bit for each side */
	struct buf scratch;
};

#define DIFF_BINARIES_INIT ((struct diff_binaries){ .sides = HASH_OF(u8) })

void diff_binaries__add(struct diff_binaries *binaries, const char *name, enum side side);
/* After all were added: returns the same pointer for binaries that match. */
const void *diff_binaries__get_identity(struct diff_binaries *binaries, const char *name);
void diff_binaries__exit(struct diff_binaries *binaries);

#endif
