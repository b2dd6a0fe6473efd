/* SPDX-License-Identifier: GPL-2.0-only */
/* Which frame of a stack that left the CPU is the one that waits. @frames has the leaf first. */
#ifndef PERFX_PROFILE_WAIT_FRAMES_H
#define PERFX_PROFILE_WAIT_FRAMES_H

#include "util/symbol/frame.h"

/* Returns the innermost frame below the tracepoint and the scheduler, or NULL. */
const struct frame *frames__find_wait_channel(const struct frame *const *frames, u32 nr);
/* Returns the innermost user frame outside the C library, else the last in it, else the channel. */
const struct frame *frames__find_waiter(const struct frame *const *frames, u32 nr);

#endif
