/* SPDX-License-Identifier: GPL-2.0-only */
/* The system's clocks and the times of files, in nanoseconds. */
#ifndef PERFX_BASE_CLOCK_H
#define PERFX_BASE_CLOCK_H

#include <time.h>

#include "util/base/types.h"

static inline u64 timespec__ns(struct timespec time)
{
	return time.tv_sec < 0 ? 0 : (u64)time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static inline u64 clock__now_ns(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);
	return timespec__ns(now);
}

#endif
