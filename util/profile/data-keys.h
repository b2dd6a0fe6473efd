/* SPDX-License-Identifier: GPL-2.0-only */
/* The sort keys that name data by its type: member, type and typeoff. */
#ifndef PERFX_PROFILE_DATA_KEYS_H
#define PERFX_PROFILE_DATA_KEYS_H

#include "util/profile/sort.h"

/* Returns NULL if @name is none of them. */
const struct sort_key *data_key__named(const char *name);
/* Appends a comma and the name of each. */
void data_key__list(struct buf *out);

#endif
