/* SPDX-License-Identifier: GPL-2.0-only */
/* Sort keys whose values stay the same when a binary is rebuilt, or is run again. */
#ifndef PERFX_TOOLS_DIFF_STABLE_KEYS_H
#define PERFX_TOOLS_DIFF_STABLE_KEYS_H

#include "util/profile/sort.h"

/*
 * Makes "sym" drop compilers' suffixes and gather a binary's unnamed addresses, and makes "dso"
 * drop what tells one run from another. Other keys are left alone.
 */
void sort_key__stabilize(struct sort_key *key, const struct hash *unresolved);
/*
 * Fills @unresolved with what is known of each binary's names. A binary that has symbols in only
 * some recordings is one row in all of them, or its functions would seem to be new or gone. So are
 * the anonymous functions of a binary that was rebuilt.
 */
void profile__find_unresolved(const struct profile *profile, struct hash *unresolved);

#endif
