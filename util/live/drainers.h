/* SPDX-License-Identifier: GPL-2.0-only */
/* The threads that empty the ring buffers. Only the thread that starts them calls these. */
#ifndef PERFX_LIVE_DRAINERS_H
#define PERFX_LIVE_DRAINERS_H

#include "util/live/rings.h"
#include "util/live/sink.h"

/* How long records may wait in a ring that is not filling up. */
#define DRAIN_INTERVAL_MS 100

struct drainers;

/* The number of threads for @rings, if the user asked for @requested, which may be 0. */
unsigned int drainers__select_count(const struct rings *rings, unsigned int requested);
/* The threads inherit the caller's signal mask and priority. Call drainers__stop() in any case. */
[[nodiscard]] int drainers__start(struct drainers **drainers, struct rings *rings,
				  unsigned int nr_threads, struct record_sink *sink,
				  struct diag *diag);
/* A descriptor that is readable when there is something to deliver. */
int drainers__get_fd(const struct drainers *drainers);
/* Gives the sink what has been drained so far. */
void drainers__deliver(struct drainers *drainers);
/* Makes every thread start a pass now. */
void drainers__wake(const struct drainers *drainers);
/* Waits until the sink has every record that was in a ring at the time of the call. */
void drainers__flush(struct drainers *drainers);
/* Drops what has not been delivered. @drainers may be NULL. */
void drainers__stop(struct drainers *drainers);

#endif
