/* SPDX-License-Identifier: GPL-2.0-only */
/* Quantiles of the normal distribution and of Student's t. */
#ifndef PERFX_TOOLS_DIFF_CRITICAL_VALUE_H
#define PERFX_TOOLS_DIFF_CRITICAL_VALUE_H

#include "util/base/types.h"

/* The distance from 0 that is exceeded with probability @risk. With no @freedom, for the normal. */
double get_critical_value(double risk, u32 freedom);

#endif
