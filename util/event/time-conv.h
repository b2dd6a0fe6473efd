/* SPDX-License-Identifier: GPL-2.0-only */
/* The conversion from the CPU's counter, such as the TSC, to perf's default clock. */
#ifndef PERFX_EVENT_TIME_CONV_H
#define PERFX_EVENT_TIME_CONV_H

#include "util/base/cursor.h"

struct time_conv {
	u64 mult; /* 0 if the recording does not say */
	u64 shift, zero;
	u64 cycles, mask; /* for a counter of fewer than 64 bits */
};

/* @body follows the header of a TIME_CONV record. Returns -EBADMSG if it is malformed. */
int time_conv__read(struct time_conv *conv, struct cursor body);

static inline u64 time_conv__to_ns(const struct time_conv *conv, u64 ticks)
{
	ticks = conv->cycles + ((ticks - conv->cycles) & conv->mask);
	/* In two parts, because the product needs more than 64 bits. */
	return conv->zero + (ticks >> conv->shift) * conv->mult +
	       ((ticks & (BIT(conv->shift) - 1)) * conv->mult >> conv->shift);
}

#endif
