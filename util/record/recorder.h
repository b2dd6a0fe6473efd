/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the records of a capture as one recording, or with --switch-output as a series. */
#ifndef PERFX_RECORD_RECORDER_H
#define PERFX_RECORD_RECORDER_H

#include "util/live/opts.h"

struct recorder;

/*
 * Records @events until the command or the threads end, or a signal says to stop. Returns a
 * negative errno, or else the command's exit status.
 */
[[nodiscard]] int recorder__run(struct live_events *events, const struct record_opts *opts,
				struct diag *diag);

/* Its parts. The first is as capture__open(); another thread may then call the others. */
[[nodiscard]] int recorder__open(struct recorder **recorder, struct live_events *events,
				 const struct record_opts *opts, struct diag *diag);
/* Writes the header and the tasks that exist. Nothing is sampled yet, and the command waits. */
[[nodiscard]] int recorder__write_header(struct recorder *recorder);
[[nodiscard]] int recorder__record(struct recorder *recorder);
void recorder__close(struct recorder *recorder);

#endif
