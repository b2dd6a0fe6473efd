/* SPDX-License-Identifier: GPL-2.0-only */
/* Reports the samples with no symbol or an ambiguous one, their binaries, and the fix. */
#ifndef PERFX_DIAGNOSTICS_UNRESOLVED_H
#define PERFX_DIAGNOSTICS_UNRESOLVED_H

#include "util/session/session.h"

/* After the run. It speaks only of names that the command has asked for. */
void unresolved__warn(const struct session *session);

#endif
