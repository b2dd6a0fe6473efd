/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's words for the flags of a branch entry. */
#ifndef PERFX_EVENT_BRANCH_FLAGS_H
#define PERFX_EVENT_BRANCH_FLAGS_H

#include "util/base/buf.h"
#include "util/event/sample.h"

/* perf 6.15 and later set it in the entries that they synthesize from Arm SPE. */
#define BRANCH_NOT_TAKEN BIT(33)

/* The name of a PERF_BR_* value: "" for an unknown one, NULL past the last. */
const char *branch_type__name(unsigned int type);

/* Likewise for an entry, whose type may be an extended one. Never NULL. */
const char *branch__type_name(const struct branch *branch);

/* Appends "/P/-/-/12/COND/-": prediction, transaction, abort, cycles, type and speculation. */
void branch__format_flags(const struct branch *branch, struct buf *out);

#endif
