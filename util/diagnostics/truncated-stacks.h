/* SPDX-License-Identifier: GPL-2.0-only */
/* How the unwound stacks ended, and what to tell the user of that. */
#ifndef PERFX_DIAGNOSTICS_TRUNCATED_STACKS_H
#define PERFX_DIAGNOSTICS_TRUNCATED_STACKS_H

#include "util/session/session.h"
#include "util/unwind/unwind.h"

/* After the run. */
void truncated_stacks__warn(const struct session *session);
/* Warns if many frame-pointer chains, of all inputs, lead nowhere or end in a library. */
void truncated_stacks__warn_of_frame_pointers(const struct session *session);

#endif
