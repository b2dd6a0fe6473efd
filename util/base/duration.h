/* SPDX-License-Identifier: GPL-2.0-only */
/* Human-readable durations: in ns, us, ms or s. */
#ifndef PERFX_BASE_DURATION_H
#define PERFX_BASE_DURATION_H

#include "util/base/types.h"

/* Turns *@amount from nanoseconds into the largest unit that it fills, and returns that. */
const char *duration__scale(double *amount);
/* Parses all of @text as a whole number and a unit. With none, it is in nanoseconds. */
bool duration__parse(const char *text, u64 *ns);

#endif
