/* SPDX-License-Identifier: GPL-2.0-only */
/* The warnings that say what a result lacks, why, and how to fix it. */
#ifndef PERFX_DIAGNOSTICS_SUMMARY_H
#define PERFX_DIAGNOSTICS_SUMMARY_H

#include "util/session/session.h"

/* After the result is written: says what was lost, skipped or left unnamed, if it matters. */
void session__summarize(struct session *session);
/* Appends those lines to @out instead, whatever -q and -v say, for an output that carries them. */
void session__format_summary(struct session *session, struct buf *out);

#endif
