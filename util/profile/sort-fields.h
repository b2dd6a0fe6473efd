/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoint fields as sort keys: FIELD or EVENT.FIELD. "trace" is all of them, as printed. */
#ifndef PERFX_PROFILE_SORT_FIELDS_H
#define PERFX_PROFILE_SORT_FIELDS_H

#include "util/profile/sort.h"

/* Makes the key @name, unless no input can have such a field. @name must outlive it. */
bool field_key__init(struct sort_key *key, const char *name, const struct session *session);
/* These two take any key. After the run: whether @key turned out to name no field. */
bool field_key__is_unknown(const struct sort_key *key);
void field_key__exit(struct sort_key *key);

#endif
